"""A report sent again about another target is never linked, and a trimmed copy is. Model-written texts."""

from dataclasses import replace
from itertools import permutations

import pytest

from tests.support.reports import STORY, Inbox, document, invented_rows
from triage.dedup.types import Document

DISTINCT = list({row["family"]: document(row) for row in invented_rows() if row["family"]}.values())
CAUTION = "The same text with another name in it"
FORMS = {
    "title and text": (
        "ReDoS in the {} component",
        "The {} component mishandles invalid strings with specific characters, which raises execution time.",
    ),
    "title alone": (
        "Missing rate limit on {}",
        "Nothing stops a client from sending thousands of requests a minute, so codes can be guessed.",
    ),
    "start": (
        "Missing SPF record",
        "{} publishes no sender policy, so anyone can forge mail from the company.",
    ),
    "middle": ("Subdomain takeover", "The record for {} points to a deleted bucket that anyone can claim."),
    "end": ("Clickjacking", "No header forbids framing, so a hidden frame can steal clicks meant for {}"),
    "beside a shared place": (
        "Open redirect",
        "On {} a visit to /login?next=//x sends the browser away, as the `next` parameter is not checked.",
    ),
    "a long report": (f"{STORY[0]} in {{}}", f"This is about {{}}. {STORY[1]}"),
}
NAMES = {
    "ordinary words": ("URI", "Time"),
    "domains": ("fernbank.example", "larkmart.example"),
    "domains of no known ending": ("shop.fernbank.de", "blog.fernbank.de"),
    "addresses": ("https://shop.fernbank.example", "https://blog.fernbank.example"),
    "packages": ("http-proxy-agent", "https-proxy-agent"),
    "numbers": ("10.0.0.14", "10.0.0.15"),
    "one digit": ("gateway 1", "gateway 2"),
}
GREETINGS = [
    "Hi team,",
    "Hello security team,",
    "Dear Fernbank staff, I hope you are well. I found this today.",
]


def filled(form, name, reporter):
    return Document(name, *(part.format(name) for part in form), reporter=reporter)


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_reports_that_differ_only_in_the_target_are_suggested_and_never_linked(form, names):
    for first, second in permutations(names):
        inbox = Inbox([filled(form, first, "ada")])
        for reporter in ("ada", "bo"):
            outcome = inbox.ask(filled(form, second, reporter), threshold=0.5)
            assert outcome.sure is None
            assert outcome.candidates[0].member == first


def test_a_host_that_both_name_does_not_hide_the_one_that_differs():
    form = (
        "Subdomain takeover",
        "The record of https://{} points to https://pages.example, where it is unclaimed.",
    )
    inbox = Inbox([filled(form, "shop.fernbank.example", "ada")])
    assert inbox.ask(filled(form, "blog.fernbank.example", "bo"), threshold=0.5).sure is None


def test_the_reviewer_is_told_why_and_a_copy_of_either_still_finds_its_own():
    uri, time = (filled(FORMS["title and text"], name, "ada") for name in ("URI", "Time"))
    inbox = Inbox([uri, time])
    assert CAUTION in inbox.outcomes[1].candidates[0].evidence["cautions"]
    for report in (uri, time):
        copy = replace(report, id="copy", body=f"Hello security team,\n{report.body}", reporter="bo")
        assert inbox.ask(copy).sure.member == report.id


@pytest.mark.parametrize("greeting", GREETINGS)
@pytest.mark.parametrize("words", [25, 1000], ids=["short", "long"])
@pytest.mark.parametrize("cut", ["between words", "anywhere"])
def test_nine_in_ten_copies_that_lost_a_fifth_and_gained_a_greeting_are_linked(greeting, words, cut):
    originals = [replace(each, body=" ".join(each.body.split(" ")[:words])) for each in DISTINCT]
    inbox, linked = Inbox(originals), 0
    for original in originals:
        kept = original.body[: len(original.body) * 4 // 5]
        body = f"{greeting}\n\n{kept if cut == 'anywhere' else kept.rpartition(' ')[0]}"
        sure = inbox.ask(replace(original, id="copy", body=body, reporter="copier")).sure
        linked += bool(sure) and sure.nearest == original.id
    assert linked >= 0.9 * len(originals)
