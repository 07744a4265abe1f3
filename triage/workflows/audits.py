"""A lead's word that an audit came before every report, whenever it was recorded here."""

from collections.abc import Sequence

from triage.common.errors import Stale
from triage.findings.actions import Action
from triage.findings.audits.selectors import audit_seen
from triage.findings.change import Change
from triage.findings.flags import flags_clear, flags_restore
from triage.findings.models import Flag, Report
from triage.programs.access import Right
from triage.programs.models import User
from triage.programs.validation import required_reason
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


def predating_set(change: Change, *, items: Sequence[Report], predates: bool, reason: str) -> None:
    """It covers these items and no later ones, or any reviewer could import a way not to pay.

    Each item gets its own event, so that the reason is in its finding's timeline and under its embargo.
    """
    reason = required_reason(reason, "Deciding what predates the program")
    changed = [item for item in items if item.predates_program != predates]
    Report.objects.filter(pk__in=[item.pk for item in changed]).update(predates_program=predates)
    action = Action.AUDIT_PREDATING_STATED if predates else Action.AUDIT_PREDATING_WITHDRAWN
    for item in changed:
        change.record(action, report=item, reason=reason, audit=item.source_name)
    flags = Flag.objects.filter(report__in=changed, kind=Flag.Kind.KNOWN_ISSUE)
    if predates:
        flags_clear(change, flags=flags)
    else:
        shared = flags.filter(report__finding__original_reason="", report__finding__reporter_count__gt=0)
        flags_restore(change, flags=shared)
