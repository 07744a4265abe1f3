"""Finding a program's reasons."""

from triage.common.errors import BadInput, Conflict
from triage.common.text import fitted, storable
from triage.findings.actions import Subject
from triage.findings.change import Change
from triage.findings.models import RejectionReason
from triage.findings.reasons.stock import key_of
from triage.findings.states import State
from triage.programs.models import Program

FIELD = "rejection_reason"


def reason_named(program: Program, name: str) -> RejectionReason:
    if reason := RejectionReason.objects.within(program).filter(key=key_of(storable(name))).first():
        return reason
    raise BadInput(f"There is no reason called “{fitted(name, 100)}”.", field=FIELD)


def reason_for(program: Program, name: str, state: str | None) -> RejectionReason:
    """The reason that a verdict names, which implies its state."""
    reason = reason_named(program, name)
    _check(reason, state)
    return reason


def reason_taken(change: Change, name: str, state: str | None) -> RejectionReason:
    """The same inside a change, which is then refused if the reason was edited since its author saw it."""
    reason = reason_named(change.program, name)
    change.rests_on.add((Subject.REASON, reason.pk))
    _check(reason, state)
    return reason


def _check(reason: RejectionReason, state: str | None) -> None:
    if reason.retired:
        raise Conflict(f"The reason “{reason}” has been retired. Choose another.")
    if state and state != reason.state:
        given = State(reason.state).label.lower()
        raise BadInput(
            f"“{reason}” rejects as {given}. Leave the state out, or give {reason.state}.", field="state"
        )
