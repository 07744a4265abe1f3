"""Telling the stacker that the backlog has changed."""

from triage.concurrency.tasks import enqueue
from triage.findings.actions import Action
from triage.findings.change import Change

# Reports that arrive or move are counted by the matcher's index, so they only need the ring.
_MOVED = frozenset(
    {
        Action.FINDING_OPENED,
        Action.LINK_AUTOMATIC,
        Action.LINK_CONFIRMED,
        Action.FINDING_ABSORBED,
        Action.FINDING_SPLIT,
    }
)
_CHANGED = frozenset(
    {
        Action.FINDING_STATE_CHANGED,
        Action.FINDING_ASSIGNED,
        Action.FINDING_EMBARGOED,
        Action.FINDING_EMBARGO_LIFTED,
        Action.FINDING_UNMERGED,
        Action.SUGGESTION_DISMISSED,
        Action.REPORT_DISPOSED,
        Action.CHANGE_UNDONE,
    }
)


def react(change: Change) -> None:
    events = [event for event in change.events if event.finding_id in change.touched]
    actions = {event.action for event in events}
    # A finding is touched without an event when its reporter's standing or the team has changed.
    resettled = change.touched.keys() - {event.finding_id for event in events}
    changed = bool(resettled or actions & _CHANGED) and not actions & _MOVED
    # A person's change has moved versions, so a run that was under way may have left its findings out.
    if changed or (change.touched and change.actor):
        change.program.backlog_version += 1
        change.program.save(update_fields=["backlog_version"])
    if changed or actions & _MOVED:
        enqueue("stacking.stack", change.program.pk)
