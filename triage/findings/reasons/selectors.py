"""Finding a program's reasons."""

from collections.abc import Iterable

from django.db.models import Count, Sum

from triage.common.errors import BadInput, Conflict
from triage.common.text import fitted, storable
from triage.findings.actions import Action, Subject
from triage.findings.change import Change
from triage.findings.models import Finding, RejectionReason
from triage.findings.reasons.stock import key_of
from triage.findings.states import State
from triage.programs.models import Program, User


def by_use(reasons: Iterable[RejectionReason], user: User) -> list[RejectionReason]:
    return sorted(counted(reasons, user), key=lambda row: -row.finding_count)


def counted(reasons: Iterable[RejectionReason], user: User) -> list[RejectionReason]:
    """Each with its `finding_count` and `report_count`, of those that the user can see."""
    rows = list(reasons)
    findings = Finding.objects.visible_to(user).live().filter(rejection_reason__in=[row.pk for row in rows])
    sums = findings.values_list("rejection_reason").annotate(Count("pk"), Sum("report_count"))
    counts = {pk: pair for pk, *pair in sums.order_by()}
    for row in rows:
        row.finding_count, row.report_count = counts.get(row.pk, (0, 0))
    return rows


def reason_for(program: Program, name: str, state: str | None) -> RejectionReason:
    """The reason that a verdict names, which implies its state."""
    reason = _named(program, name)
    _check(reason, name, state)
    return reason


def reason_taken(change: Change, name: str, state: str | None) -> RejectionReason:
    """The same inside a change, which is then refused if the reason was edited since its author saw it."""
    reason = _named(change.program, name)
    change.rests_on.add((Subject.REASON, reason.pk))
    _check(reason, name, state)
    return reason


def _named(program: Program, name: str) -> RejectionReason:
    """The one that has this name, or else the last that had it."""
    reasons, key = RejectionReason.objects.within(program), key_of(storable(name))
    if reason := reasons.filter(key=key).first():
        return reason
    for data in program.events.filter(action=Action.REASON_CHANGED).values_list("data", flat=True).reverse():
        if key_of(data["was"]) == key:
            return reasons.get(pk=data[Subject.REASON.value])
    raise BadInput(f"There is no reason called “{fitted(name, 100)}”.", field="rejection_reason")


def _check(reason: RejectionReason, name: str, state: str | None) -> None:
    if reason.retired:
        raise Conflict(f"The reason “{reason}” has been retired. Choose another.")
    if reason.key != key_of(storable(name)):
        raise Conflict(f"That reason is now called “{reason}”.")
    if state and state != reason.state:
        given = State(reason.state).label.lower()
        raise BadInput(
            f"“{reason}” rejects as {given}. Leave the state out, or give {reason.state}.", field="state"
        )
