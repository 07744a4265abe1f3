"""Drafting an advisory from a finding, and marking it as disclosed."""

from django.utils import timezone

from triage.common.errors import Conflict
from triage.disclosure.models import Advisory, Impact
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Finding
from triage.findings.states import VALID
from triage.programs.models import User


def draft_for(finding: Finding) -> dict[str, str]:
    """A start made of the title and our own notes. A report's body may hold a working exploit."""
    impacts = [
        f"- {impact.description} ({impact.severity}, shown {impact.get_shown_display().lower()})"
        for impact in Impact.objects.filter(finding=finding, confirmed=True)
    ]
    return {
        "summary": " ".join(finding.title.split())[:200],
        "details": "\n".join(["## Impact", "", *impacts]) if impacts else "",
        "product": finding.asset.name if finding.asset else "",
    }


def advisory_disclose(change: Change, *, finding: Finding, disclosed: bool) -> None:
    advisory = Advisory.objects.filter(finding=finding).first()
    if advisory is None:
        raise Conflict(f"{finding} has no advisory yet. Write one first.")
    if disclosed == (advisory.disclosed_at is not None):
        return
    if disclosed and finding.embargoed:
        raise Conflict(f"{finding} is under embargo. Lift it first.")
    if disclosed and finding.state not in VALID:
        raise Conflict(f"Only an accepted finding can be disclosed, and {finding} is not.")
    advisory.disclosed_at = timezone.now() if disclosed else None
    advisory.save()
    change.record(Action.ADVISORY_DISCLOSED if disclosed else Action.ADVISORY_WITHDRAWN, finding=finding)


def advisory_of(user: User, finding: Finding) -> Advisory:
    return Advisory.objects.select_related("finding__program").get_visible(user, finding=finding)
