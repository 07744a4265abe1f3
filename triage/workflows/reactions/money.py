"""Recounting awards after whatever may have changed who is owed what."""

from django.db.models import Q

from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Collaborator, Merge, Report
from triage.findings.states import VALID
from triage.payouts.carrying import pricing_carry, pricing_return
from triage.payouts.models import Award
from triage.payouts.payees import payee_follow_link
from triage.payouts.platform import uncounted_follow
from triage.payouts.recount import awards_recount
from triage.payouts.terms import currency_follow

# These matter whatever the finding's state, since it may hold awards from an earlier verdict or a platform.
_ANY_FINDING = frozenset(
    {
        Action.FINDING_STATE_CHANGED,
        Action.FINDING_MERGED,
        Action.FINDING_ABSORBED,
        Action.FINDING_UNMERGED,
        Action.FINDING_SPLIT,
        Action.LINK_IMPORTED,
        Action.AWARD_FAILED,
        Action.AWARD_RETURNED,
        Action.AWARD_RECALLED,
        Action.AWARD_REOPENED,
        Action.AWARD_PAID_ON_PLATFORM,
        Action.DIFFERENCE_DECIDED,
    }
)
_VALID_FINDING = frozenset(
    {
        Action.FINDING_GRADED,
        Action.FINDING_DESCRIBED,
        Action.FINDING_ASSET_INFERRED,
        Action.FINDING_ORIGINAL_CHANGED,
        Action.FINDING_ORIGINAL_OVERRULED,
        Action.LINK_CONFIRMED,
        Action.LINK_UNCONFIRMED,
        Action.REPORT_DISPOSED,
        Action.REPORT_UPDATED,
        Action.REPORT_EDITED,
        Action.BOUNTY_SET,
        Action.BOUNTY_RESET,
        Action.CREDIT_SET,
    }
)
# These can put an award beside a platform's bounty that we could not count.
_NEW_NEIGHBOURS = (
    Action.AWARD_PROPOSED,
    Action.AWARD_RECOMPUTED,
    Action.AWARD_REOPENED,
    Action.FINDING_MERGED,
    Action.REPORTER_LINKED,
)


def react(change: Change) -> None:
    if change.recorded(Action.PROGRAM_CHANGED):
        currency_follow(change)
    for linked in change.recorded(Action.REPORTER_LINKED):
        payee_follow_link(change, person_id=linked.data["person"])
    for event in change.recorded(Action.FINDING_ABSORBED):
        pricing_carry(change, merge=Merge.objects.get(pk=event.data["merge"]))
    for merge_id in {event.data["merge"] for event in change.recorded(Action.FINDING_UNMERGED)}:
        pricing_return(change, merge=Merge.objects.get(pk=merge_id))
    if any(event.data.get("reprices") for event in change.events):
        awards_recount(change, finding_ids=None)
    elif finding_ids := _concerned(change):
        awards_recount(change, finding_ids=finding_ids)
    if change.recorded(*_NEW_NEIGHBOURS):
        uncounted_follow(change)


def _concerned(change: Change) -> set[int]:
    """In a flood of new reports this asks the database nothing."""
    found = set(change.touched) if change.recorded(*_ANY_FINDING) else set()
    valid = {pk for pk, finding in change.touched.items() if finding.state in VALID}
    if found and not found & valid and not Award.objects.filter(report__finding__in=found).exists():
        found = set()
    found |= valid.intersection(event.finding_id for event in change.recorded(*_VALID_FINDING))
    for event in change.recorded(Action.REPORTER_LINKED, Action.REPORTER_UNLINKED):
        people = [event.data["reporter"], event.data["person"]]
        theirs = Q(reporter__in=people) | Q(reporter__same_as__in=people)
        reports = Report.objects.filter(
            theirs | Q(pk__in=Collaborator.objects.filter(theirs).values("report"))
        )
        found.update(reports.exclude(finding=None).values_list("finding", flat=True))
    return found
