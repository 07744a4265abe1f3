"""Impacts decide severity, parts follow merges, and no embargo is left without members.

This runs before owners and replies are settled, since both depend on it.
"""

from triage.disclosure.carrying import impacts_follow_reports, parts_carry, parts_return
from triage.disclosure.impacts import severity_check, severity_follow
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.embargo import embargoes_keep_staffed
from triage.findings.models import Merge

REGROUPED = (Action.FINDING_ABSORBED, Action.FINDING_UNMERGED, Action.FINDING_SPLIT)
REASSESSED = (Action.IMPACT_ADDED, Action.IMPACT_CHANGED, Action.IMPACT_REMOVED)


def react(change: Change) -> None:
    if any(event.action.startswith(("member.", Action.PROGRAM_CONFIGURED)) for event in change.events):
        embargoes_keep_staffed(change)
    for event in change.recorded(Action.FINDING_ABSORBED):
        parts_carry(Merge.objects.get(pk=event.data["merge"]))
    for merge_id in {event.data["merge"] for event in change.recorded(Action.FINDING_UNMERGED)}:
        parts_return(Merge.objects.get(pk=merge_id))
    if change.recorded(*REGROUPED):
        impacts_follow_reports(list(change.touched))
    if change.recorded(*REGROUPED, *REASSESSED):
        for finding in list(change.touched.values()):
            severity_follow(change, finding=finding)
    for event in change.recorded(Action.FINDING_STATE_CHANGED, Action.FINDING_GRADED):
        finding = change.finding(event.finding_id or 0)
        if change.actor and not change.quiet:
            severity_check(finding)
        else:
            severity_follow(change, finding=finding)
