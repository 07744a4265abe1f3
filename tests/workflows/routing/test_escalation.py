import re
from datetime import date, timedelta

import pytest
from django.utils import timezone

from tests.support.cast import API, START
from tests.support.watch import fresh
from triage.connectors.outbox.models import Job
from triage.findings.deadlines.models import Alarm, Clock
from triage.findings.models import Event
from triage.workflows import duplicates, embargoes, escalating, messages, reporters, routing, verdicts
from triage.workflows.outbox.running import run_due
from triage.workflows.outbox.team import headline_of


def label(finding):
    return next((each["text"] for each in finding.priority_reasons if each["key"] == "critical"), None)


def mail():
    """Who is told what, of the notices that go out at once."""
    jobs = Job.objects.filter(user__isnull=False, priority=Job.Priority.URGENT).order_by("pk")
    return [(job.user.username, headline_of(job)) for job in jobs]


@pytest.fixture
def rota(watch, kiln):
    kiln.configure(deadlines={"on_call": ["app-reviewer", "api-reviewer"]})


def test_a_claimed_critical_on_a_saturday_calls_at_once_and_runs_on_hours(watch, kiln, rota, mailoutbox):
    watch.advance(days=5)
    finding = fresh(kiln, "Sandbox escape through hostd", severity="critical", asset=API)
    assert label(finding) == "Claims critical"
    assert finding.due_at == timezone.now() + timedelta(hours=4)

    run_due()
    (call,) = (message for message in mailoutbox if message.to == ["app-reviewer@kiln.example"])
    assert f"{finding} is a possible critical" in call.subject
    assert f"/p/kiln/findings/{finding.pk}/" in call.body
    assert "hostd" not in call.subject + call.body


@pytest.mark.postgres
def test_the_leads_are_told_once_if_nobody_acknowledges(watch, kiln, rota):
    finding = fresh(kiln, severity="critical")
    watch.advance(minutes=29)
    assert len(mail()) == 1
    watch.advance(minutes=1)
    watch.advance(minutes=60)
    assert mail()[1:] == [("lead", f"Nobody has acknowledged a possible critical: {finding}")]


@pytest.mark.parametrize(
    "answer",
    [
        lambda user, finding: routing.acknowledge(actor=user, finding_id=finding.pk),
        lambda user, finding: messages.reply(actor=user, report_id=finding.original_id, body="On it."),
        lambda user, finding: verdicts.reject(actor=user, finding_id=finding.pk, state="spam"),
    ],
)
def test_an_answer_spares_the_leads(watch, kiln, rota, answer):
    answer(kiln.reviewer, fresh(kiln, severity="critical"))
    watch.advance(hours=1)
    assert (len(mail()), Alarm.objects.get().acknowledged_by) == (1, kiln.reviewer)


def test_the_call_follows_the_rota_and_skips_who_is_away(watch, kiln, rota):
    watch.advance(days=7)
    fresh(kiln, severity="critical")
    days = {"first_day": date(2026, 3, 9), "last_day": date(2026, 3, 9)}
    routing.add_absence(actor=kiln.lead, program_id=kiln.program.pk, username="api-reviewer", **days)
    fresh(kiln, severity="critical")
    assert [username for username, _ in mail()] == ["api-reviewer", "app-reviewer"]


def test_without_a_rota_the_owner_is_called_once_for_all_duplicates(watch, kiln):
    finding = fresh(kiln, severity="critical", asset=API)
    kiln.copy(finding, severity="critical", submitted_at=START)
    assert [username for username, _ in mail()] == ["api-reviewer"]


def test_rating_an_undecided_finding_critical_calls_too(watch, kiln, rota):
    finding = fresh(kiln, severity="low")
    watch.advance(hours=6)
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, severity="critical")
    assert [username for username, _ in mail()] == ["app-reviewer"]
    assert Clock.objects.get(kind="triage").due_at == START + timedelta(hours=10)


def test_a_critical_linked_to_an_accepted_low_is_not_buried(watch, kiln, rota):
    finding = fresh(kiln)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    copy = kiln.copy(finding, severity="critical", submitted_at=START)
    assert label(finding) == "A later report claims critical"
    assert (finding.due_at, len(mail())) == (START + timedelta(hours=4), 1)
    _, new = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert (label(new), Alarm.objects.get().finding, len(mail())) == ("Claims critical", new, 1)


def alarmed():
    return [alarm.finding for alarm in Alarm.objects.order_by("pk")]


def test_one_call_stands_for_a_burst_and_what_is_left_unseen_calls_later(watch, kiln, rota):
    first, answered, overlooked = (fresh(kiln, severity="critical") for _ in range(3))
    watch.advance(minutes=25)
    routing.acknowledge(actor=kiln.reviewer, finding_id=first.pk)
    messages.reply(actor=kiln.reviewer, report_id=answered.original_id, body="On it.")
    watch.advance(minutes=25)
    assert (alarmed(), label(overlooked)) == ([first], "Claims critical")
    watch.advance(minutes=30)
    assert alarmed() == [first, overlooked]


def test_a_call_stands_only_while_it_is_unanswered_and_recent(watch, kiln, rota):
    first = fresh(kiln, severity="critical")
    routing.acknowledge(actor=kiln.reviewer, finding_id=first.pk)
    second, third = (fresh(kiln, severity="critical") for _ in range(2))
    assert alarmed() == [first, second]
    watch.advance(days=1)
    assert alarmed() == [first, second, third]


def test_a_bug_that_has_called_and_been_rejected_wakes_nobody_again(watch, kiln, rota):
    junk = fresh(kiln, severity="critical")
    verdicts.reject(actor=kiln.lead, finding_id=junk.pk, state="not_applicable")
    watch.advance(days=2)
    again = kiln.copy(junk, severity="critical", submitted_at=timezone.now()).finding
    assert (again != junk, alarmed(), again.due_at) == (True, [junk], timezone.now() + timedelta(hours=4))


def test_a_call_about_a_secret_stands_for_no_other(watch, kiln, rota):
    secret = fresh(kiln, severity="critical")
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead", "app-reviewer"])
    plain = fresh(kiln, severity="critical")
    assert alarmed() == [secret, plain]


def test_one_account_calls_once(watch, kiln, rota):
    findings = [fresh(kiln, severity="critical", reporter="loud") for _ in range(6)]
    watch.advance(days=2)
    assert alarmed() == findings[:1]


def test_a_storm_of_calls_is_summed_up(watch, kiln, rota, monkeypatch):
    monkeypatch.setattr(escalating, "STORM_ALARMS", 2)
    for _ in range(5):
        verdicts.decide(actor=kiln.lead, finding_id=fresh(kiln).pk, severity="critical")
    assert ["faster" in summary for _, summary in mail()] == [False, False, True]
    assert Alarm.objects.sounding().count() == 5


def test_missed_deadlines_reach_the_leads_once_in_one_mail(watch, kiln, monkeypatch):
    monkeypatch.setattr(escalating, "ESCALATED_AT_ONCE", 2)
    findings = []
    for _ in range(7):
        watch.advance(minutes=5)
        findings.append(fresh(kiln))
    watch.advance(hours=24)
    assert (mail(), Clock.objects.overdue().count()) == ([], 7)
    watch.advance(minutes=25)
    watch.advance(hours=3)
    assert mail() == [("lead", f"Past a deadline: {', '.join(map(str, findings[:5]))} and 2 more")]
    assert Event.objects.filter(action="deadline.escalated").count() == 7


def test_an_embargoed_finding_escalates_only_inside_its_circle(watch, kiln):
    finding = fresh(kiln)
    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=["lead", "api-reviewer"])
    kiln.configure(members=[{"username": "outside-lead", "role": "lead"}])
    watch.advance(days=1)
    assert mail() == [("lead", f"Past a deadline: {finding}")]


@pytest.mark.parametrize("open_ones", [0, 1])
def test_an_escalation_that_was_queued_before_an_embargo_does_not_name_it(watch, kiln, mailoutbox, open_ones):
    secret, *others = [fresh(kiln) for _ in range(open_ones + 1)]
    watch.advance(days=1)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["api-reviewer"])

    waiting = kiln.api(kiln.lead).get("/api/v1/programs/kiln/outbox/").text
    run_due()

    assert ("Past a deadline" in waiting, str(secret) in waiting) == (True, False)
    said = [re.findall(r"F-\d+", message.body) for message in mailoutbox]
    assert said == [[str(finding)] for finding in others]


def test_old_imports_and_held_reporters_call_nobody(watch, kiln, rota):
    old = kiln.finding(severity="critical", submitted_at=START - timedelta(days=30))
    kiln.copy(old, severity="critical", submitted_at=START - timedelta(days=29))
    held = fresh(kiln, reporter="loud")
    reporters.set_standing(
        actor=kiln.lead, reporter_id=held.original.reporter_id, standing="throttled", reason="Flood"
    )
    fresh(kiln, reporter="loud", severity="critical")
    watch.advance(days=60)
    assert (mail(), Alarm.objects.count()) == ([], 0)
    assert Clock.objects.overdue().count() == 8
