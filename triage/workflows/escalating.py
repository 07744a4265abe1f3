"""Mail about possible criticals and missed deadlines. It holds references and a link, never details."""

from datetime import timedelta

from django.db.models import Max, QuerySet
from django.urls import reverse
from django.utils import timezone

from triage.connectors.outbox.notices import members_notify
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.deadlines.clocks import next_step
from triage.findings.deadlines.models import Alarm, Clock
from triage.findings.models import Finding
from triage.findings.routing.assignment import eligible_members
from triage.findings.routing.roster import candidates_of

ESCALATED_AT_ONCE = 100
STORM_ALARMS = 10
STORM_WINDOW = timedelta(minutes=10)


def _deadlines_page(change: Change) -> str:
    return reverse("deadlines", args=[change.program.slug])


def alarms_sound(change: Change) -> None:
    """Mail whoever this change's alarms call. In a storm of them, one mail stands for ten minutes' worth."""
    now = timezone.now()
    for event in change.recorded(Action.ALARM_RAISED):
        finding, user_ids = change.finding(event.finding_id or 0), [event.data["user"]]
        if event.data["user"] is None:
            continue
        recent = Alarm.objects.filter(
            program=change.program, raised_at__gt=now - STORM_WINDOW, finding__embargoed=False
        )
        if finding.embargoed or recent[: STORM_ALARMS + 1].count() <= STORM_ALARMS:
            headline = f"{finding} is a possible critical: please acknowledge it"
            members_notify(
                change, user_ids=user_ids, headline=headline, finding=finding, key=f"alarm:{event.pk}"
            )
        else:
            members_notify(
                change,
                user_ids=user_ids,
                headline="Possible criticals are arriving faster than one a minute: please acknowledge them",
                path=_deadlines_page(change),
                key=f"alarms:{change.program.pk}:{next_step(now, STORM_WINDOW).timestamp():.0f}",
            )


def alarms_escalate(change: Change, due: QuerySet[Alarm]) -> None:
    now = timezone.now()
    _tell_leads(change, due, "Nobody has acknowledged a possible critical", key="unanswered")
    for alarm in list(due.order_by("escalates_at", "pk")[:ESCALATED_AT_ONCE]):
        alarm.escalates_at, alarm.escalated_at = None, now
        alarm.save(update_fields=["escalates_at", "escalated_at"])
        change.record(Action.ALARM_ESCALATED, finding=change.finding(alarm.finding_id))


def clocks_escalate(change: Change, due: QuerySet[Clock]) -> None:
    now = timezone.now()
    _tell_leads(change, due, "Past a deadline", key="overdue")
    batch = list(due.order_by("escalates_at", "pk").values_list("pk", "finding", "kind")[:ESCALATED_AT_ONCE])
    Clock.objects.filter(pk__in=[pk for pk, _, _ in batch]).update(escalates_at=None, escalated_at=now)
    for finding_id, kind in dict.fromkeys((finding_id, kind) for _, finding_id, kind in batch):
        label = Clock.Kind(kind).label.lower()
        change.record(
            Action.DEADLINE_ESCALATED, finding=change.finding(finding_id), kind=kind, deadline=label
        )


def _tell_leads(change: Change, due: QuerySet[Alarm] | QuerySet[Clock], what: str, *, key: str) -> None:
    """One mail for all that is due: the key keeps later batches from repeating it.

    An embargoed finding gets a mail of its own, to the leads on its list, or else to the whole list.
    """
    last = due.aggregate(last=Max("escalates_at"))["last"]
    if last is None:
        return
    key = f"{key}:{change.program.pk}:{last.timestamp():.0f}"
    findings = dict(due.values_list("finding", "finding__embargoed"))
    if plain := [pk for pk, embargoed in findings.items() if not embargoed]:
        members_notify(
            change,
            user_ids=[member.user_id for member in candidates_of(change.program) if member.lead],
            headline=what,
            listing=plain,
            path=_deadlines_page(change),
            key=key,
            channels=True,
        )
    for finding in Finding.objects.filter(pk__in=[pk for pk, embargoed in findings.items() if embargoed]):
        allowlist = eligible_members(finding)
        members_notify(
            change,
            user_ids=[
                member.user_id for member in [member for member in allowlist if member.lead] or allowlist
            ],
            headline=f"{what}: {finding}",
            finding=finding,
            key=f"{key}:{finding.pk}",
        )
