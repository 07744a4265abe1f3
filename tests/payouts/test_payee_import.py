"""Importing payees from a table, and releasing them all at once."""

import io

import openpyxl
import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.support.pages import form_with
from triage.common.errors import BadInput, Stale
from triage.findings.models import Event
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.payouts.payee_tables import line_details, table_read
from triage.workflows import embargoes, reporters
from triage.workflows.payouts.payees import import_payees, preview_import, share_payee

API = "/api/v1/programs/kiln"
IBAN = "DE89370400440532013000"
ADA = {"name": "Ada Müller", "email": "ada@example.com", "iban": IBAN, "country": "DE"}


def url(name):
    return reverse(name, args=["kiln"])


def table(*lines):
    return "\n".join(lines).encode()


def upload(*lines):
    return {"file": SimpleUploadedFile("payees.csv", table(*lines))}


def preview(bank, *lines):
    return preview_import(**bank.finance, file=table(*lines))


def outcomes(plan):
    return [(row.outcome, row.cause) for row in plan.rows]


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        table("reporter,name,email,iban,country,is_company", f"ada,Ada Müller,ada@example.com,{IBAN},DE,no"),
        (
            "Payees\r\n\r\nUser name;First name;Last name;E-mail;PayPal E-mail;IBAN;Country;Company\r\n"
            "ada;Ada;Müller;work@example.com;ada@example.com;de89 3704 0044 0532 0130 00;Germany;Person\r\n"
        ).encode("cp1252"),
        workbook(
            ["Handle", "Legal name", "Email", "IBAN", "Country", "Company"], ["ada", *ADA.values(), False]
        ),
    ],
    ids=["plain", "typed", "xlsx"],
)
def test_columns_are_read_under_their_usual_names(file):
    (line,) = table_read(file).lines
    assert (line.handle, line_details(line, Payee())) == ("ada", ADA | {"is_company": False})


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (table("name,email", "Ada,ada@example.com"), "needs a column “reporter”"),
        (table("reporter,email"), "no rows"),
        (table("reporter,name", *["a,b"] * 5001), "over 5,000 rows"),
        (b"PK\x03\x04broken", "damaged"),
    ],
    ids=["header", "empty", "long", "broken"],
)
def test_a_file_that_cannot_be_read_says_why(file, cause):
    with pytest.raises(BadInput, match=cause):
        table_read(file)


@pytest.mark.postgres
def test_an_import_stores_what_it_showed_and_one_action_releases_it(kiln, bank):
    new, changed, same = (bank.approved("low", reporter=handle) for handle in ("wren", "finch", "owl"))
    bank.payee(changed, **ADA)
    bank.payee(same)
    finance, lead = kiln.client(kiln.finance), kiln.client(kiln.lead)
    lines = ("wren,Jo Wren,jo@example.com,", "finch,,jo@example.com,1", "owl,Owl,,", "nobody,X,,")
    shown = finance.post(url("payees-import"), upload("reporter,name,email,Bank no", *lines))
    assert "1 new, 1 changed, 1 unchanged, 1 refused" in shown.text
    assert "<del>ada@example.com</del> → <ins>jo@example.com</ins>" in shown.text
    assert "Column not read: bank_no" in shown.text
    form = form_with(shown, "confirmation")
    assert "jo@" not in str([form, [each.get_decoded() for each in Session.objects.all()]])
    assert payee_of(new.reporter_id) is None

    finance.post(url("payees-import"), form)
    assert "done already" in finance.post(url("payees-import"), form, follow=True).text
    assert payee_of(changed.reporter_id).personal == ADA | {"email": "jo@example.com"}
    assert [award.state for award in bank.live()] == ["held", "held", "approved"]
    assert "jo@" not in str(list(Event.objects.values()))

    review = lead.get(url("payee-changes"))
    assert "2 for you to release, holding $1,000.00" in review.text
    assert "Same destination as 1 other change" in review.text
    form = form_with(review, "seen")
    assert finance.post(url("payee-changes-release"), {"seen": form["seen"]}).status_code == 403
    assert review.text.index("finch (hackerone)") < review.text.index("wren (hackerone)")
    bank.payee(new, country="FR")
    refusal = lead.post(url("payee-changes-release"), form | {"left_out": payee_of(changed.reporter_id).pk})
    assert [award.state for award in bank.live()] == ["held", "held", "approved"]
    lead.post(url("payee-changes-release"), form_with(refusal, "seen"))
    assert [award.state for award in bank.live()] == ["approved", "held", "approved"]


def test_the_api_imports_and_releases_only_the_versions_that_were_seen(kiln, bank):
    wren, _ = bank.approved(reporter="wren"), bank.approved(reporter="finch")
    finance, lead = kiln.api(kiln.finance), kiln.api(kiln.lead)
    shown = finance.post(
        f"{API}/payees/import/", upload("reporter,name", "wren,Jo", "finch,Ada", "x,X")
    ).json()
    assert [(row["outcome"], row["unpaid"]) for row in shown["rows"]][1:] == [
        ("new", "10000.00"),
        ("refused", "0.00"),
    ]
    stored = finance.post(f"{API}/payees/import/confirm/", {"confirmation": shown["confirmation"]})
    assert stored.json()["counts"]["new"] == 2

    def changes():
        return {"payees": lead.get(f"{API}/payees/changes/").json()["results"]}

    seen = changes()
    bank.payee(wren, name="Someone else")
    refusal = lead.post(f"{API}/payees/changes/release/", seen, "application/json")
    assert (refusal.status_code, "payee of wren" in refusal.text, len(changes()["payees"])) == (409, True, 2)
    assert lead.post(f"{API}/payees/changes/turn-down/", changes(), "application/json").json() == {"count": 2}
    assert finance.get(f"{API}/payees/table/?show=missing").text.count("10000.00") == 2


def test_a_preview_that_no_longer_holds_stores_nothing_and_is_shown_afresh(kiln, bank):
    wren, finch = bank.approved(reporter="wren"), bank.approved(reporter="finch")
    finance = kiln.client(kiln.finance)
    shown = finance.post(url("payees-import"), upload("reporter,name", "wren,Jo", "finch,Ada"))
    form = form_with(shown, "confirmation")
    bank.payee(wren, name="Joanna")
    with pytest.raises(Stale):
        import_payees(**bank.finance, confirmation=form["confirmation"][0])
    again = finance.post(url("payees-import"), form)
    assert ("<del>Joanna</del> → <ins>Jo</ins>" in again.text, payee_of(finch.reporter_id)) == (True, None)

    finance.post(url("payees-import"), form_with(again, "confirmation"))
    assert [payee_of(each.reporter_id).name for each in (wren, finch)] == ["Jo", "Ada"]
    for wrong in ("é", *form["page_version"]):
        with pytest.raises(BadInput, match="not a preview of yours"):
            import_payees(**bank.finance, confirmation=wrong)


def test_each_refused_line_has_its_cause(kiln, bank):
    for handle, platform in [("wren", "hackerone"), ("wren", "bugcrowd"), ("owl", "hackerone")]:
        kiln.submit(reporter=handle, platform=platform)
    embargoes.embargo(actor=kiln.lead, finding_id=kiln.finding(reporter="zebra").pk, usernames=["lead"])
    cases = {
        "wren,,Jo,,": "That is a handle on bugcrowd, hackerone. Say which in a column “platform”.",
        "@Wren,Bugcrowd,Jo,,": "",
        "owl,bugcrowd,Al,,": "That handle is known on hackerone, but not on bugcrowd.",
        "zebra,,Zed,,": "No reporter has that handle.",
        ",,Al,,": "It names no reporter.",
        "owl,,#N/A,,": "Legal name: “#N/A” is no value. Leave the cell empty to keep what is stored.",
        "owl,,Al\0,,": "Legal name: It has a control character in it. Type it again.",
        "owl,,,DE88370400440532013000,": "IBAN: That is not an IBAN: its form or its check digits are wrong.",
        "owl,,,,yes": "Tax form: The tax form is one of missing, requested, received, cleared, exempt.",
        "owl,,Doe, Al,,x": "It has 6 cells and the header has 5; is a quote missing?",
    }
    plan = preview(bank, "reporter,platform,name,iban,tax form", *cases)
    assert outcomes(plan) == [("refused" if cause else "new", cause) for cause in cases.values()]
    assert plan.stored[0].reporter.platform == "bugcrowd"


def test_lines_for_one_payee_must_agree_and_say_whom_else_they_change(kiln, bank):
    finch, wren = bank.payee(bank.approved(reporter="finch")), bank.approved(reporter="wren")
    share_payee(**bank.finance, reporter_id=wren.reporter_id, payee_id=payee_of(finch.reporter_id).pk)
    differing = preview(bank, "reporter,name", "finch,Finch", "wren,Jo")
    assert (
        outcomes(differing) == [("refused", "Line 2 and line 3 are for one payee, and differ. Keep one.")] * 2
    )
    (row,) = preview(bank, "reporter,name", "wren,Jo", "finch,Jo").stored
    assert (str(row.others), row.unpaid) == ("finch (hackerone)", 2_000_000)


def test_linked_identities_with_the_same_details_get_one_payee(kiln, bank):
    main, alias, apart = (kiln.submit(reporter=handle).reporter_id for handle in ("finch", "wren", "owl"))
    for each in (alias, apart):
        reporters.link(actor=kiln.lead, reporter_id=main, other_id=each, reason="Same")
    plan = preview(bank, "reporter,name", "wren,Ada", "finch,Ada", "owl,Ada Ltd")
    assert [str(row.others) for row in plan.stored] == ["wren (hackerone)", ""]
    import_payees(**bank.finance, confirmation=plan.confirmation)
    assert payee_of(main) == payee_of(alias) != payee_of(apart)


def test_importing_an_export_changes_nothing(kiln, bank):
    bank.payee(bank.proposed(reporter="=cmd()"), name="-Ada;=1", is_company=True, tax_form="exempt")
    bank.payee(bank.proposed(reporter="'quoted"), name="'=Jo", country="UK")
    bank.proposed(reporter="@wren")
    bank.paid(reporter="owl")
    finance = kiln.client(kiln.finance)
    assert (
        preview_import(**bank.finance, file=finance.get(url("payees"), {"csv": 1}).content).counts[
            "unchanged"
        ]
        == 4
    )

    header, line = finance.get(url("payees"), {"csv": 1, "show": "missing"}).text.splitlines()
    assert line == "'@wren,hackerone,,,,,,,10000.00,USD"
    (row,) = preview(bank, header, line.replace("hackerone,", "hackerone,'+Plus Ltd")).stored
    assert (row.reporter.handle, row.details) == ("@wren", {"name": "+Plus Ltd"})


def test_a_preview_and_the_review_take_no_more_queries_for_more_rows(kiln, bank):
    handles, lead = [kiln.submit().reporter.handle for _ in range(5)], kiln.api(kiln.lead)
    counts = []
    for some in (handles[:1], handles[1:]):
        with CaptureQueriesContext(connection) as previewing:
            plan = preview(bank, "reporter,name", *(f"{handle},Jo" for handle in some))
        import_payees(**bank.finance, confirmation=plan.confirmation)
        counts.append(len(previewing))
        lead.get(f"{API}/payees/changes/")
        with CaptureQueriesContext(connection) as reviewing:
            lead.get(f"{API}/payees/changes/")
        counts.append(len(reviewing))
    assert counts[:2] == counts[2:]
