"""New reports that must not slip past an embargo."""

import io
import json

import pytest
from django.core.management import call_command

from tests.disclosure.test_embargo import embargo, members, sees
from tests.support.cast import START
from tests.support.reports import STORY
from tests.support.words import unique_text
from triage.common.incoming import IncomingReport
from triage.findings.embargo import is_auto_embargoed
from triage.findings.grouping import finding_open
from triage.findings.models import Report
from triage.findings.reports import report_store
from triage.workflows import intake
from triage.workflows.change import begin


@pytest.mark.parametrize("placed", [False, True], ids=["new", "placed by its platform"])
def test_a_report_that_is_set_aside_is_held_for_those_on_every_list(kiln, placed):
    embargo(kiln, kiln.finding(), "lead", "api-reviewer")
    embargo(kiln, kiln.finding(), "lead", "viewer")
    report = kiln.store()
    if placed:
        with begin(kiln.program.pk, quiet=True) as change:
            finding_open(change, report=report)
    Report.objects.filter(pk=report.pk).update(match_attempts=intake.MAX_CRASHES)

    kiln.match()

    report.refresh_from_db()
    assert members(report.finding) == ["lead"]
    assert is_auto_embargoed(report.finding)
    assert not sees(kiln.reviewer, report)


@pytest.mark.parametrize("rivals", [1, 7])
def test_a_copy_among_open_rival_copies_is_held(kiln, rivals):
    kiln.configure(automatic_links=False)
    copies = [kiln.finding(*STORY) for _ in range(rivals + 1)]
    embargo(kiln, copies[-1])
    assert members(kiln.finding(*STORY)) == ["lead"]


@pytest.mark.parametrize("share", [0.7, 0.5])
def test_reports_that_are_held_do_not_let_the_next_one_through(kiln, share):
    kiln.configure(automatic_links=False)
    for _ in range(8):
        kiln.finding()
    embargo(kiln, kiln.finding(*STORY))
    title, words = STORY[0], STORY[1].split()
    shared = " ".join(words[: int(len(words) * share)])

    retold = [kiln.finding(title, f"{shared} {unique_text(('x', n), 25)}") for n in range(20)]

    assert [finding.embargoed for finding in retold] == [True] * 20
    assert not kiln.finding().embargoed


@pytest.mark.parametrize("first_text", [unique_text("placeholder"), None], ids=["edited", "filled in"])
def test_new_text_is_hidden_until_it_is_matched_and_then_held(kiln, first_text):
    embargo(kiln, kiln.finding(*STORY))
    same = {"external_id": "late", "reporter": "ada", "submitted_at": START}
    with begin(kiln.program.pk) as change:
        incoming = IncomingReport(title="To follow", body=first_text, **same)
        report, _ = report_store(change, incoming=incoming, platform="hackerone", source_name="hackerone")
    kiln.configure(automatic_links=False)
    kiln.match()
    report.refresh_from_db()
    assert sees(kiln.reviewer, report)

    kiln.store(STORY[0] if first_text else "To follow", STORY[1], **same)
    kiln.store("", STORY[1], severity="high", **same)

    assert [sees(kiln.reviewer, row) for row in (report, report.finding)] == [False, False]
    assert sees(kiln.lead, report)
    call_command("export", "--program", "kiln", stdout=(exported := io.StringIO()), stderr=io.StringIO())
    assert [json.loads(line)["body"] for line in exported.getvalue().splitlines()] == [None, None]
    kiln.match()
    assert members(report.finding) == ["lead"]


def test_a_harmless_edit_comes_back_and_a_new_claim_hides_nothing(kiln):
    embargo(kiln, kiln.finding(*STORY))
    report = kiln.submit(external_id="open")
    kiln.submit(report.title, report.body + " One more line.", external_id="open")
    assert sees(kiln.reviewer, report)
    kiln.store(report.title, report.body + " One more line.", external_id="open", severity="high")
    assert sees(kiln.reviewer, report)
