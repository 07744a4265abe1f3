"""Giving each finding an owner."""

from collections.abc import Collection

from django.db.models import Count

from triage.common.errors import BadInput
from triage.findings.change import Change
from triage.findings.embargo import circle_of
from triage.findings.models import Finding
from triage.programs.access import Right, Role
from triage.programs.models import Membership, User


def eligible_members(finding: Finding) -> list[Membership]:
    """Those who may triage it and, under an embargo, see it."""
    members = (
        Membership.objects.having(Right.TRIAGE).filter(program=finding.program_id).select_related("user")
    )
    circle = circle_of(finding)
    return [member for member in members.order_by("pk") if circle is None or member.user_id in circle]


def owner_ensure(change: Change, *, finding: Finding) -> None:
    """Route a finding that has no owner, or one who may no longer work on it."""
    if not finding.merged_into_id and finding.owner_id not in {m.user_id for m in eligible_members(finding)}:
        finding_route(change, finding=finding)


def finding_route(
    change: Change, *, finding: Finding, avoid: Collection[int] = (), because: str = ""
) -> None:
    """The least loaded reviewer of its asset, else of all reviewers, else of the leads."""
    members = [member for member in eligible_members(finding) if member.user_id not in avoid]
    reviewers = [member for member in members if member.role == Role.REVIEWER]
    covering = set(Membership.objects.filter(assets=finding.asset_id or 0).values_list("pk", flat=True))
    tiers = [
        (
            [member for member in reviewers if member.pk in covering],
            "Lightest load among its asset's reviewers",
        ),
        (reviewers, "Lightest load among all reviewers"),
        (members, "No reviewer is available, so it goes to a lead"),
    ]
    waiting = Finding.objects.filter(program=change.program, needs_attention=True).exclude(pk=finding.pk)
    load = dict(waiting.values_list("owner").annotate(Count("pk")))
    for candidates, reason in tiers:
        if candidates:
            owner = min(candidates, key=lambda member: load.get(member.user_id, 0)).user
            _assign(change, finding, owner, f"{because}: {reason}" if because else reason, manual=False)
            return


def finding_assign(
    change: Change, *, finding: Finding, owner: User, reason: str = "", manual: bool = True
) -> None:
    if owner.pk not in {member.user_id for member in eligible_members(finding)}:
        raise BadInput(f"{owner} cannot own {finding}: an owner is a reviewer or lead who can see it.")
    if (owner.pk, manual) != (finding.owner_id, finding.owner_is_manual):
        _assign(change, finding, owner, reason or f"Assigned by {change.actor}", manual=manual)


def _assign(change: Change, finding: Finding, owner: User, reason: str, *, manual: bool) -> None:
    before = {"owner": finding.owner_id, "reason": finding.owner_reason, "manual": finding.owner_is_manual}
    event = change.record(
        "finding.assigned", finding=finding, reason=reason, owner=owner.username, before=before
    )
    finding.owner, finding.owner_reason, finding.owner_is_manual = owner, event.reason, manual
    finding.save()
