"""Drafting an advisory from a finding, marking it as disclosed, and keeping it as it was disclosed."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q
from django.utils import timezone

from triage.common.errors import Conflict, Forbidden
from triage.disclosure.formats import assigned_cves, standing_credits
from triage.disclosure.models import Advisory, Impact
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Finding
from triage.findings.states import VALID
from triage.programs.access import Right, rights_of
from triage.programs.models import Program, User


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


def _published(program: Program) -> list[object]:
    """All that the program's disclosed advisories are made from."""
    advisories = Advisory.objects.within(program).exclude(disclosed_at=None)
    facts = [f"finding__{name}" for name in ("severity", "cvss_vector", "cwe", "embargoed")]
    rated = advisories.annotate(accepted=Q(finding__state__in=VALID))
    rows = list(rated.values_list("finding", "modified_at", "accepted", *facts))
    if not rows:
        return []
    about = Q(finding__in=advisories.values("finding"))
    cves = assigned_cves().filter(about).values_list("finding", "identifier")
    names = standing_credits().filter(about).values_list("finding", "name")
    return [rows, set(cves), list(names)]


@contextmanager
def disclosed_kept(program: Program, actor: User | None) -> Iterator[None]:
    """Around a person's write, inside its transaction: only a lead may alter what a lead disclosed.

    It compares before and after, because a merge, a split, an impact or an undo can alter it too.
    """
    before = _published(program) if actor else []
    yield
    if actor and before and Right.MANAGE not in rights_of(actor, program) and _published(program) != before:
        raise Forbidden("That would change a disclosed advisory, which only a lead may do.")


def advisory_of(user: User, finding: Finding) -> Advisory:
    return Advisory.objects.select_related("finding__program").get_visible(user, finding=finding)
