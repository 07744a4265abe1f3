from datetime import timedelta

from django.utils import timezone

from tests.support.cast import START
from tests.support.watch import fresh
from triage.findings.conversation import reply_add
from triage.findings.deadlines.models import Clock
from triage.findings.decisions import finding_decide
from triage.findings.models import Report
from triage.payouts.models import Award
from triage.workflows import duplicates, messages, verdicts
from triage.workflows.change import begin
from triage.workflows.payouts import awards
from triage.workflows.undo import undo


def clocks(finding, **lookup):
    """Each kind's status, and its deadline in hours after START."""
    found = Clock.objects.filter(finding=finding, **lookup).order_by("pk")
    return {clock.kind: (clock.status, (clock.due_at - START) / timedelta(hours=1)) for clock in found}


def reporter_writes(finding, text="Here it is."):
    with begin(finding.program_id) as change:
        report = Report.objects.get(pk=finding.original_id)
        messages.hear(change, report=report, body=text, external_id=str(timezone.now()), at=timezone.now())


def test_the_default_deadlines_from_arrival_to_fix(watch, kiln):
    kiln.configure(budget=10_000, bounties={"high": 1000})
    finding = fresh(kiln)
    assert clocks(finding) == {"first_response": ("running", 24), "triage": ("running", 48)}
    assert finding.due_at == START + timedelta(days=1)

    watch.advance(hours=30)
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="high")
    kiln.send_replies()
    assert clocks(finding) == {
        "first_response": ("missed", 24),
        "triage": ("met", 48),
        "bounty": ("running", 30 + 24),
        "resolution": ("running", 30 + 42 * 24),
    }

    awards.approve(actor=kiln.finance, program=kiln.program, award_id=Award.objects.get().pk)
    verdicts.decide(actor=kiln.reviewer, finding_id=finding.pk, state="resolved")
    finding.refresh_from_db()
    assert (clocks(finding)["bounty"][0], clocks(finding)["resolution"][0], finding.due_at) == (
        "met",
        "met",
        None,
    )


def test_running_deadlines_follow_severity_settings_and_time_zone(watch, kiln):
    finding = fresh(kiln, severity="low")
    kiln.configure(deadlines={"triage": 3, "by_severity": {"high": {"triage": 0.5}}})
    assert clocks(finding)["triage"] == ("running", 72)
    kiln.configure(deadlines={"holidays": ["2026-03-05"]})
    assert clocks(finding)["triage"] == ("running", 96)
    kiln.configure(timezone="Pacific/Honolulu")  # There it is still Sunday, for another hour.
    assert clocks(finding)["triage"] == ("running", 73)
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, severity="high")
    assert clocks(finding)["triage"] == ("running", 13)


def test_an_automatic_reply_stops_no_clock(watch, kiln):
    finding = fresh(kiln)
    with begin(kiln.program.pk) as change:
        reply_add(change, report=finding.original, body="Received.", automatic=True)
    assert clocks(finding)["first_response"][0] == "running"
    messages.reply(actor=kiln.reviewer, report_id=finding.original_id, body="Looking.")
    kiln.send_replies()
    assert clocks(finding)["first_response"][0] == "met"


def test_triage_pauses_while_the_reporter_is_awaited(watch, kiln):
    finding = fresh(kiln)
    watch.advance(hours=10)
    verdicts.decide(actor=kiln.reviewer, finding_id=finding.pk, state="needs_info", message="Which user?")
    kiln.send_replies()
    watch.advance(days=7)
    finding.refresh_from_db()
    assert (clocks(finding)["triage"][0], finding.due_at) == ("paused", None)
    assert not finding.events.filter(action="deadline.escalated").exists()

    reporter_writes(finding)
    assert clocks(finding)["triage"] == ("running", 48 + 7 * 24)
    assert clocks(finding)["reply"] == ("running", 10 + 7 * 24 + 48)


def test_resolution_pauses_for_a_retest(watch, kiln):
    finding = fresh(kiln)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="retest")
    watch.advance(days=2)
    assert clocks(finding)["resolution"][0] == "paused"
    reporter_writes(finding)
    assert clocks(finding)["resolution"] == ("running", 44 * 24)


def test_each_follow_up_has_its_own_clock(watch, kiln):
    finding = fresh(kiln)
    for hours in (1, 1, 60):
        watch.advance(hours=hours)
        messages.reply(actor=kiln.reviewer, report_id=finding.original_id, body="Thanks.")
        kiln.send_replies()
        watch.advance(minutes=1)
        reporter_writes(finding)
    statuses = Clock.objects.filter(kind="reply").order_by("pk").values_list("status", flat=True)
    assert list(statuses) == ["met", "missed", "running"]


def test_an_automatic_link_has_a_deadline_though_the_finding_is_closed(watch, kiln):
    finding = fresh(kiln)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    watch.advance(hours=2)
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="resolved")
    copy = kiln.copy(finding, submitted_at=START + timedelta(hours=1))
    assert clocks(finding, report=copy) == {"link_check": ("running", 26), "first_response": ("running", 25)}
    assert finding.due_at == START + timedelta(hours=25)

    duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    kiln.send_replies()
    assert {status for status, _ in clocks(finding, report=copy).values()} == {"met"}


def test_clocks_follow_reports_through_a_split_and_a_merge(watch, kiln):
    finding = fresh(kiln)
    copy = kiln.copy(finding, submitted_at=START)
    watch.advance(hours=5)
    _, new = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert clocks(new) == {
        "link_check": ("met", 24),
        "first_response": ("running", 24),
        "triage": ("running", 53),
    }

    duplicates.merge(actor=kiln.lead, finding_id=new.pk, into_id=finding.pk)
    assert clocks(new) == {"triage": ("met", 53)}
    assert Clock.objects.filter(finding=finding, kind="first_response", status="running").count() == 2


def test_undo_and_reopening_resume_with_the_time_that_was_left(watch, kiln):
    finding = fresh(kiln)
    before = clocks(finding)
    change = verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    undo(actor=kiln.lead, change_id=change.id)
    assert clocks(finding) == before

    watch.advance(hours=8)
    verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="informative")
    watch.advance(days=14)
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="new")
    assert clocks(finding)["triage"] == ("running", 48 + 14 * 24)


def test_nobody_waits_on_a_known_issue_but_its_link_is_checked(watch, kiln):
    finding = fresh(kiln, known_issue=True)
    assert clocks(finding) == {}
    kiln.copy(finding, known_issue=True, submitted_at=START)
    assert clocks(finding) == {"link_check": ("running", 24)}


def test_imported_history_is_marked_but_not_held_against_the_team(watch, kiln):
    finding = kiln.finding(submitted_at=START - timedelta(days=400))
    assert finding.due_at < START
    with begin(kiln.program.pk, quiet=True) as change:
        finding_decide(change, finding=change.finding(finding.pk), state="informative")
    assert clocks(finding) == {}
