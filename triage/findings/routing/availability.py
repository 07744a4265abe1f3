"""Members' capacity and away dates."""

from datetime import date

from django.db.models import QuerySet

from triage.common.errors import BadInput
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.deadlines.wakeups import findings_touch
from triage.findings.models import Finding
from triage.findings.routing.choice import LOAD_LIMIT
from triage.findings.routing.models import Absence, Capacity
from triage.programs.days import local_day
from triage.programs.models import Membership, Program


def capacity_set(change: Change, *, member: Membership, limit: int | None) -> bool:
    """None is no limit. Work that the member has already stays with them."""
    if limit is not None and not 0 <= limit <= LOAD_LIMIT:
        raise BadInput(f"Capacity is between 0 and {LOAD_LIMIT:,} findings.")
    stored = Capacity.objects.filter(member=member)
    if limit == stored.values_list("limit", flat=True).first():
        return False
    stored.delete()
    if limit is not None:
        Capacity.objects.create(member=member, limit=limit)
    change.record(Action.ROUTING_CAPACITY_SET, user=member.user_id, limit=limit)
    return True


def absence_add(
    change: Change, *, member: Membership, first_day: date, last_day: date
) -> tuple[Absence, bool]:
    if last_day < first_day:
        raise BadInput(f"The last day away, {last_day}, is before the first, {first_day}.", field="last_day")
    absence, added = Absence.objects.get_or_create(member=member, first_day=first_day, last_day=last_day)
    if added:
        change.record(
            Action.ROUTING_ABSENCE_ADDED, user=member.user_id, first_day=first_day, last_day=last_day
        )
        absences_hand_over(change)
    return absence, added


def absence_remove(change: Change, *, absence: Absence) -> None:
    change.record(Action.ROUTING_ABSENCE_REMOVED, user=absence.member.user_id, first_day=absence.first_day)
    absence.delete()


def absences_begun(program: Program) -> QuerySet[Absence]:
    return Absence.objects.within(program).filter(handed_over=False, first_day__lte=local_day(program))


def absences_hand_over(change: Change) -> None:
    """Reroute what waits for those whose time away has begun, unless a person assigned it."""
    begun = absences_begun(change.program)
    away = list(begun.filter(last_day__gte=local_day(change.program)).values_list("member__user", flat=True))
    begun.update(handed_over=True)
    waiting = Finding.objects.filter(program=change.program, needs_attention=True, owner_is_manual=False)
    findings_touch(change, findings=waiting.filter(owner__in=away))
