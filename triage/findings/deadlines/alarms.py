"""Calling the member on duty about a likely critical, until someone answers."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.deadlines.clocks import is_history
from triage.findings.deadlines.models import Alarm, Policy
from triage.findings.deadlines.policy import rota_order
from triage.findings.models import Finding, Report
from triage.findings.routing.assignment import eligible_members
from triage.findings.routing.choice import Candidate
from triage.programs.days import local_day


def on_call(policy: Policy, members: Sequence[Candidate]) -> Candidate | None:
    """Whose turn it is, or the next on the rota who is among `members` and not away."""
    today = local_day(policy.program)
    order = rota_order(
        policy.rota, starts=policy.rota_starts or today, shift_days=policy.shift_days, today=today
    )
    present = {member.user_id: member for member in members if not member.away}
    return next((present[user_id] for user_id in order if user_id in present), None)


def alarms_keep(
    change: Change,
    *,
    policy: Policy,
    finding: Finding,
    reports: Mapping[int, Report],
    alarms: Sequence[Alarm],
    critical: Mapping[int, datetime],
) -> None:
    """Raise a finding's one alarm, or end it. An alarm goes where its report goes."""
    answered = change.actor and any(event.finding_id == finding.pk for event in change.having(Trait.ALARM))
    for alarm in alarms:
        if alarm.finding_id != finding.pk:
            alarm.finding = finding
            alarm.save(update_fields=["finding"])
        if alarm.ended_at is None and (answered or not critical):
            alarm_end(change, alarm=alarm)
    news = [report_id for report_id in critical if not is_history(reports[report_id])]
    if news and not alarms and not change.quiet:
        member = on_call(policy, eligible_members(finding))
        alarm = Alarm.objects.create(
            program=change.program,
            finding=finding,
            report_id=news[0],
            since=critical[news[0]],
            called_id=member.user_id if member else finding.owner_id,
            escalates_at=timezone.now() + timedelta(minutes=policy.acknowledge_minutes),
        )
        change.record(
            Action.ALARM_RAISED, finding=finding, user=alarm.called_id, called=str(alarm.called or "nobody")
        )


def alarm_end(change: Change, *, alarm: Alarm) -> None:
    alarm.ended_at, alarm.escalates_at, alarm.acknowledged_by = timezone.now(), None, change.actor
    alarm.save(update_fields=["ended_at", "escalates_at", "acknowledged_by"])
