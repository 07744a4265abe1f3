"""One action on many findings. Each is its own change, so that a refusal stops only that finding."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import transaction

from triage.common.errors import BadInput, Conflict, TriageError
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.details import finding_describe
from triage.findings.models import Finding
from triage.findings.reasons.selectors import reason_for
from triage.programs.access import Right, require
from triage.programs.models import Program, User
from triage.workflows import duplicates, verdicts
from triage.workflows.change import acting_on

MOST_FINDINGS = 200
# Each action, and the field of the Order that it cannot do without.
ACTIONS = {"decide": "state", "assign": "username", "tag": "tag", "merge": "into_id"}


@dataclass(frozen=True)
class Order:
    action: str
    state: str = ""
    severity: str = ""
    reason: str = ""
    reply: bool = True
    username: str = ""
    tag: str = ""
    into_id: int = 0
    rejection_reason: str | None = None
    """The name of one, which implies the state and the reply."""
    message: str = ""


@dataclass(frozen=True)
class Result:
    """What became of one finding: a change, or the cause of its refusal."""

    finding_id: int
    change: Change | None = None
    error: str = ""
    refusal: TriageError | None = field(default=None, compare=False)

    @property
    def replies(self) -> int:
        return len(self.change.recorded(Action.REPLY_ADDED)) if self.change else 0


def count_check(finding_ids: Collection[int]) -> None:
    if not 0 < len(finding_ids) <= MOST_FINDINGS:
        raise BadInput(f"Choose between 1 and {MOST_FINDINGS} findings.")


def apply(
    *,
    actor: User,
    program: Program,
    finding_ids: Collection[int],
    order: Order,
    versions: Mapping[int, int] | None = None,
    dry_run: bool = False,
) -> list[Result]:
    """`dry_run` makes each change and rolls it back, so a preview cannot disagree with the rules."""
    require(actor, program, Right.TRIAGE)
    if order.action not in ACTIONS:
        raise BadInput(f"The action must be one of {', '.join(ACTIONS)}.")
    if order.action == "decide" and order.rejection_reason:
        with suppress(Conflict):  # Each finding is then refused, with what changed.
            reason_for(program, order.rejection_reason, order.state)
    elif not getattr(order, ACTIONS[order.action]):
        raise BadInput(f"To {order.action}, give a {ACTIONS[order.action]}.")
    count_check(finding_ids)
    results = []
    for pk in dict.fromkeys(finding_ids):
        if order.action == "merge" and pk == order.into_id:
            continue
        try:
            with transaction.atomic():
                Finding.objects.get_visible(actor, pk=pk, program=program)
                change = _carry_out(actor, pk, order, (versions or {}).get(pk))
                transaction.set_rollback(dry_run)
        except TriageError as error:
            results.append(Result(pk, error=str(error), refusal=error))
        else:
            results.append(Result(pk, change))
    return results


def _carry_out(actor: User, pk: int, order: Order, version: int | None) -> Change:
    if order.action == "decide":
        return verdicts.decide(
            actor=actor,
            finding_id=pk,
            state=order.state,
            severity=order.severity or None,
            reason=order.reason,
            rejection_reason=order.rejection_reason,
            message=order.message,
            reply=order.reply,
            version=version,
        )
    if order.action == "assign":
        return verdicts.assign(
            actor=actor, finding_id=pk, username=order.username, reason=order.reason, version=version
        )
    if order.action == "merge":
        return duplicates.merge(
            actor=actor, finding_id=pk, into_id=order.into_id, reason=order.reason, version=version
        )
    with acting_on(actor, pk, version=version) as (change, finding):
        finding_describe(change, finding=finding, tags=[*(tag.name for tag in finding.tags.all()), order.tag])
    return change
