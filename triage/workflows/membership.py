"""Changing who is in a program. After any of it, call `members_reconcile`."""

from collections.abc import Collection

from triage.common.errors import Conflict
from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.routing.assignment import work_reroute
from triage.programs.access import Right
from triage.programs.models import Asset, Invitation, Membership, Program, User


def has_lead(program: Program) -> bool:
    return Membership.objects.within(program).having(Right.MANAGE).exists()


def member_set(change: Change, *, user: User, role: str, assets: Collection[Asset] | None) -> list[str]:
    """Add a member or change one, and say what changed. `assets=None` leaves theirs as they are."""
    role = str(role)
    member, _ = Membership.objects.get_or_create(
        program=change.program, user=user, defaults={"role": role, "active": False}
    )
    joined = not member.active
    lines = [] if role == member.role else [f"role {member.role} → {role}"]
    if assets is not None and set(assets) != set(member.assets.all()):
        member.assets.set(assets)
        lines.append(f"assets {', '.join(map(str, assets)) or 'none'}")
    if joined or lines:
        member.role, member.active = role, True
        member.save()
        change.record(
            Action.MEMBER_ADDED if joined else Action.MEMBER_CHANGED,
            user=user.pk,
            role=role,
            assets=list(member.assets.values_list("pk", flat=True)),
        )
    return lines


def member_remove(change: Change, *, member: Membership) -> None:
    """The row stays, so that the history keeps its names."""
    member.active = False
    member.save()
    member.assets.clear()
    change.record(Action.MEMBER_REMOVED, user=member.user_id)


def members_reconcile(change: Change) -> None:
    """Leave no program without a lead, and no work or invitation with someone who lost the right to it."""
    user_ids = [event.data["user"] for event in change.having(Trait.TEAM) if "user" in event.data]
    if not user_ids:
        return
    if not has_lead(change.program):
        raise Conflict("A program needs a lead. Make someone else a lead first.")
    members = Membership.objects.within(change.program)
    leads = set(members.having(Right.MANAGE).values_list("user", flat=True))
    Invitation.objects.within(change.program).exclude(invited_by__in=leads).revoke()
    for user_id in user_ids:
        work_reroute(change, user_id=user_id)
