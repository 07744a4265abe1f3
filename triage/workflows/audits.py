"""A lead's decisions about a whole audit."""

from triage.common.errors import Stale
from triage.findings.audits.predating import predating_set
from triage.findings.audits.selectors import audit_seen
from triage.findings.change import Change
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting


def set_predating(
    *, actor: User, program_id: int, name: str, reason: str, predates: bool = True, version: str = ""
) -> Change:
    """Say that the audit predates the program, or take that back. `version` is the one that was shown."""
    with acting(actor, program_id, Right.MANAGE) as change:
        audit = audit_seen(user=actor, program=change.program, name=name)
        items = [item.report for item in audit.items]
        if version not in {"", audit.version} and any(item.predates_program != predates for item in items):
            raise Stale(
                "The audit, or the accepted findings that repeat it, changed while you had it open. "
                "Check what is new, then try again."
            )
        predating_set(change, items=items, predates=predates, reason=reason)
    return change
