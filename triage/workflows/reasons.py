"""A lead's changes to the reasons for rejecting, and to the program's exclusions."""

from typing import Any

from triage.common.errors import under
from triage.findings.models import RejectionReason
from triage.findings.reasons.editing import exclusions_set, reason_set
from triage.findings.reasons.policy import Split
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting, acting_on_row


def add(*, actor: User, program_id: int, **values: Any) -> RejectionReason:
    with acting(actor, program_id, Right.MANAGE) as change:
        reason = RejectionReason(program=change.program)
        reason_set(change, reason=reason, **values)
    return reason


def edit(*, actor: User, reason_id: int, **values: Any) -> RejectionReason:
    """`values` are any of `name`, `state`, `reply` and `retired`."""
    with acting_on_row(actor, RejectionReason.objects.all(), reason_id, Right.MANAGE) as (change, reason):
        reason_set(change, reason=reason, **values)
    return reason


def set_exclusions(*, actor: User, program_id: int, text: str) -> Split:
    with acting(actor, program_id, Right.MANAGE) as change, under("text"):
        parts, _ = exclusions_set(change, text=text)
    return parts
