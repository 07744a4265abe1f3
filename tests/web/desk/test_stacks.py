"""Stacks in the queue, and what their screen shows to whom."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import START
from tests.support.stacking import bug, fresh, ids, stack
from triage.findings.models import Finding, Flag, Match, Stack
from triage.findings.queue.listing import SORTS
from triage.workflows import embargoes, messages, stacks, verdicts


def screen(desk, report):
    return desk.get("stack", report.finding_id)


def as_shown(context):
    """The form as it stands when the screen opens."""
    tokens = context["tokens"].split()
    return {"members": context["tokens"], "ticked": tokens, "proposed": context["proposed"], "reply": "on"}


@pytest.mark.postgres
def test_a_stack_is_one_row_with_its_highest_priority_and_earliest_deadline(kiln, desk):
    alone = kiln.finding(severity="high")
    reports = [
        *bug(kiln, "first", 1, severity="critical"),
        *bug(kiln, "first", 2, severity="low", submitted_at=START - timedelta(days=3)),
    ]
    stack(kiln)
    first, second = desk.rows(view="team")
    assert (first.waiting_count, first.claimed_severity, second.findings) == (3, "critical", [alone])
    assert first.due_at == min(report.finding.due_at for report in reports)
    for sort in SORTS:
        assert sorted(row.waiting_count for row in desk.rows(view="team", sort=sort)) == [1, 3]
    assert len(desk.rows(view="all")) == 4


def test_a_search_lists_only_the_members_of_a_stack_that_it_finds(kiln, desk):
    reports = bug(kiln, "first")
    stack(kiln)
    [row] = desk.rows(view="team", q=reports[1].body.split()[-1].strip("."))
    assert (row.findings, row.is_stack) == ([reports[1].finding], False)


def test_the_least_typical_come_first_and_the_earliest_is_marked(kiln, desk):
    reports = bug(kiln, "first", 5)
    stack(kiln)
    Stack.objects.update(
        fit={str(each.pk): fit for each, fit in zip(reports, (0.95, 0.3, 1, 1, 1), strict=True)}
    )
    context = screen(desk, reports[0]).context
    assert context["main"].report in reports[2:]
    assert [(line.report, line.unusual, line.earliest) for line in context["lines"][:2]] == [
        (reports[1], True, False),
        (reports[0], False, True),
    ]
    assert [heading for heading, _ in context["runs"]] == ["1 less typical", "3 more"]
    Stack.objects.update(fit={str(each.pk): 0.3 for each in reports})
    runs = screen(desk, reports[0]).context["runs"]
    assert [heading for heading, _ in runs] == ["4 more, least typical first"]


def test_a_row_shows_what_a_colleague_has_added(kiln, desk):
    reports = bug(kiln, "first")
    messages.note(actor=kiln.reviewer, finding_id=reports[2].finding_id, body="This one needs no login.")
    stack(kiln)
    assert all(text in screen(desk, reports[0]).text for text in ("Has a note", "This one needs no login."))


def test_nearby_rows_left_alone_record_nothing(kiln, desk):
    reports, near = bug(kiln, "first"), kiln.submit()
    stack(kiln)
    Stack.objects.filter(pk=fresh(reports)[0].finding.stack_id).update(nearby=[near.pk])
    context = screen(desk, reports[0]).context
    assert [(line.report, line.ticked) for line in context["nearby"]] == [(near, False)]
    desk.post("stack-decide", reports[0].finding_id, state="spam", **as_shown(context))
    assert {each.finding.state for each in fresh(reports)} == {"spam"}
    assert fresh([near])[0].finding.version == near.finding.version
    assert not Match.objects.filter(verdict="rejected").exists()


def test_the_preview_says_word_for_word_what_is_then_written(kiln, desk):
    reports = bug(kiln, "first")
    stack(kiln)
    form = as_shown(screen(desk, reports[0]).context) | {
        "state": "accepted",
        "severity": "low",
        "message": "Good.",
    }
    replies = desk.post("stack-preview", reports[0].finding_id, **form).context["preview"].replies
    desk.post("stack-decide", reports[0].finding_id, **form)
    assert [ids(reply.reports) for reply in replies] == [ids(reports[:1]), ids(reports[1:])]
    assert [reply.reports[0].messages.get().body for reply in replies] == [reply.text for reply in replies]


def test_claims_of_a_higher_severity_are_one_line_that_one_key_settles(kiln, desk):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    claims = [kiln.copy(finding, severity="high", confirm=True) for _ in range(3)]
    assert desk.get("finding", finding.pk).text.count("3 claim high") == 1
    desk.post("finding-claims", finding.pk, report_ids=ids(claims))
    assert not Flag.objects.filter(cleared_at=None).exists()
    assert desk.listed(view="team") == []


def test_a_stack_warns_only_of_claims_above_a_rating_of_ours(kiln, desk):
    finding = kiln.finding()
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="medium")
    for severity in ("low", "medium", "critical"):
        kiln.copy(finding, severity=severity)
    page = desk.get("stack", finding.pk).text
    assert f"<span>1 claims critical; {finding} is medium</span>" in page
    assert "data-claims" not in page


def test_an_embargo_made_after_stacking_leaves_no_trace_on_the_screen(kiln, desk_as):
    secret, *public = bug(kiln, "first", 4)
    stack(kiln)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.finding_id, usernames=["lead"])
    desk = desk_as(kiln.reviewer)
    page = screen(desk, public[0])
    assert "about 3 reports" in desk.get("queue", view="team").text
    assert "0 of 3" in desk.get("queue", view="team").text
    assert page.context["member_count"] == 3
    word = secret.body.split()[-1].strip(".")
    assert word not in page.text
    assert "Nothing else matches" in desk.get("stack-search", public[0].finding_id, add=word).text
    assert screen(desk, secret).status_code == 404
    assert desk.get("stack-text", secret.pk, public[0].pk).status_code == 404


def test_a_viewer_reads_a_stack_and_has_nothing_to_tick(kiln, desk_as):
    reports = bug(kiln, "first")
    stack(kiln)
    page = screen(desk_as(kiln.viewer), reports[0])
    assert page.context["member_count"] == 3
    assert "data-tick " not in page.text


def test_a_stack_that_has_its_verdict_leads_to_its_finding(kiln, desk):
    reports = bug(kiln, "first")
    stack(kiln)
    stacks.decide(actor=kiln.lead, program_id=kiln.program.pk, report_ids=ids(reports), state="spam")
    assert screen(desk, reports[2]).context["finding"] == Finding.objects.live().get()


def test_the_screen_takes_the_same_queries_for_three_members_as_for_thirty(kiln, desk):
    counts = []
    for more in (3, 27):
        reports = bug(kiln, "first", more)
        stack(kiln)
        screen(desk, reports[0])
        with CaptureQueriesContext(connection) as queries:
            page = screen(desk, reports[0])
        counts.append((len(queries), page.context["member_count"]))
    assert counts == [(counts[0][0], 3), (counts[0][0], 30)]


def test_backticks_in_a_row_become_code_and_what_they_hold_stays_text(kiln, desk):
    kiln.submit("`<b>vote()</b>` reverts, and a lone ` stays")
    shown = "<code>&lt;b&gt;vote()&lt;/b&gt;</code> reverts, and a lone ` stays"
    assert shown in desk.get("queue", view="team").text
