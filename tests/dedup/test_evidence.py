import pytest

from tests.support.reports import STORY, templated
from triage.dedup.evidence import changes_substance, compare
from triage.dedup.types import Document


def facts(items):
    return {(item.kind, item.value) for item in items}


def test_two_forms_share_their_class_and_differ_in_their_place():
    a, b = (
        Document("a", *templated("/cabins/search", "term")),
        Document("b", *templated("/help/7/ask", "topic")),
    )
    evidence = compare(a, b)
    assert {("weakness", "Cross-site scripting"), ("host", "fernbank.example")} <= facts(evidence.shared)
    assert {("route", "/cabins/search"), ("parameter", "term")} <= facts(evidence.only_a)
    assert {("route", "/help/*/ask"), ("parameter", "topic")} <= facts(evidence.only_b)


def test_a_shared_fact_is_marked_as_each_report_wrote_it():
    a = Document(
        "a", "IDOR", "GET /api/v1/invoices/12/pdf returns The Invoice Of Another Tenant. See pdf.py:10-20"
    )
    b = Document("b", "BOLA", "/invoices/{id}/pdf gives the invoice of another tenant, from pdf.py:18")
    marked = {item.kind: (item.in_a, item.in_b) for item in compare(a, b).shared}
    assert marked["route"] == (["/api/v1/invoices/12/pdf"], ["/invoices/{id}/pdf"])
    assert marked["weakness"][0][0] == "IDOR"
    assert marked["line"] == (["pdf.py:10-20"], ["pdf.py:18"])
    assert marked["phrase"] == (["The Invoice Of Another Tenant"], ["the invoice of another tenant"])


def test_faint_hints_are_not_shown_as_facts():
    report = Document(
        "a", "Invalid check", "It returns `true` to the `owner` for both parameters of claim(x)."
    )
    assert facts(compare(report, Document("b", "Other")).only_a) == {("function", "claim")}


def test_constants_and_object_ids_are_not_shown_as_functions():
    report = Document(
        "a", "Leak", "For snap_61be04 and `4096`, `True` or `NULL` reaches read_sha256 and add_decade."
    )
    assert facts(compare(report, Document("b", "Other")).only_a) == {
        ("function", "read_sha256"),
        ("function", "add_decade"),
    }


FORM = templated("/cabins/search", "term")


@pytest.mark.parametrize(
    ("before", "after", "substantial"),
    [
        (STORY, (STORY[0], STORY[1].replace("Tuesday", "Monday")), False),
        (STORY, (STORY[0], f"{STORY[1]}\n{FORM[1] * 3}"), False),
        (STORY, (STORY[0], STORY[1][:200]), False),
        (("XSS in /cabins/search", "The term parameter is reflected."), FORM, False),
        (("Critical bug", "Details to follow."), STORY, True),
        (("Reflected XSS", ""), FORM, True),
        (("Critical bug", "Details to follow."), ("Critical bug", f"Details to follow.\n{STORY[1]}"), True),
        (STORY, FORM, True),
        (FORM, templated("/gifts/preview", "term"), True),
    ],
    ids=[
        "typo",
        "more detail",
        "shortened",
        "terse but placed",
        "placeholder",
        "title only",
        "placeholder kept",
        "replaced",
        "moved",
    ],
)
def test_which_edits_change_a_reports_substance(before, after, substantial):
    assert changes_substance(Document("1", *before), Document("1", *after)) is substantial
