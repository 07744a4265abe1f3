"""Who is in a program: roles, removals and invitations."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction

from triage.common.errors import Conflict, NotFound
from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.routing.assignment import work_reroute
from triage.programs.access import Right, rights_of
from triage.programs.accounts import email_cleaned, letter_send, newcomer_create
from triage.programs.assets import assets_named
from triage.programs.credentials import invitation_create, invitation_find
from triage.programs.models import Asset, Invitation, Membership, Program, User
from triage.programs.throttle import count
from triage.workflows.change import acting, acting_on_row, begin

INVITATION_MAILS_AN_HOUR = 100


class Invited(NamedTuple):
    invitation: Invitation
    link: str
    mailed: bool


def edit(
    *, actor: User, member_id: int, role: str | None = None, assets: Collection[str] | None = None
) -> Membership:
    """What is None stays as it is."""
    with acting_on_row(actor, Membership.objects.current(), member_id, Right.MANAGE) as (change, member):
        chosen = None if assets is None else assets_named(change.program, assets)
        member_set(change, user=member.user, role=role or member.role, assets=chosen)
        members_reconcile(change)
    member.refresh_from_db()
    return member


def remove(*, actor: User, member_id: int) -> None:
    with acting_on_row(actor, Membership.objects.current(), member_id, Right.MANAGE) as (change, member):
        member_remove(change, member=member)
        members_reconcile(change)


def invite(
    *, actor: User, program_id: int, role: str, email: str = "", assets: Collection[str] = ()
) -> Invited:
    """The link is returned even if it was mailed. A second invitation to one address replaces the first."""
    email = email_cleaned(email)
    with acting(actor, program_id, Right.MANAGE) as change:
        if email:
            if Membership.objects.within(change.program).current().filter(user__email=email).exists():
                raise Conflict(f"A member already has the address {email}.")
            Invitation.objects.within(change.program).filter(email=email).revoke()
        invitation, link = invitation_create(program=change.program, email=email, role=role, invited_by=actor)
        invitation.assets.set(assets_named(change.program, assets))
        change.record(Action.INVITATION_CREATED, invitation=invitation.pk, role=role)
    may_mail = email and not count(f"invitations:{actor.pk}", limit=INVITATION_MAILS_AN_HOUR, seconds=3600)
    mailed = bool(may_mail) and letter_send("invitation", email, {"invitation": invitation, "link": link})
    return Invited(invitation, link, mailed)


def withdraw(*, actor: User, invitation_id: int) -> None:
    invitation = Invitation.objects.get_visible(actor, pk=invitation_id)
    with acting(actor, invitation.program_id, Right.MANAGE) as change:
        if not Invitation.objects.filter(pk=invitation.pk).revoke():
            raise NotFound("This invitation has been used or withdrawn already, or has expired.")
        change.record(Action.INVITATION_WITHDRAWN, invitation=invitation.pk)


def accept(*, user: User, secret: str, newcomer: bool = False) -> Program:
    with begin(invitation_find(secret).program_id, user) as change:
        invitation = invitation_find(secret)  # Again, now that nobody else can use it.
        if rights_of(user, change.program):
            raise Conflict(f"You are a member of {change.program} already. The invitation is still unused.")
        Invitation.objects.filter(pk=invitation.pk).revoke()
        change.record(Action.INVITATION_ACCEPTED, invitation=invitation.pk, newcomer=newcomer)
        member_set(change, user=user, role=invitation.role, assets=list(invitation.assets.all()))
    return change.program


@transaction.atomic
def accept_as_newcomer(*, secret: str, username: str, email: str, password: str | None) -> User:
    user = newcomer_create(username=username, email=email, password=password)
    accept(user=user, secret=secret, newcomer=True)
    return user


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
    """Leave no program without a lead, and no work or invitation with someone who lost the right to it.

    Call it after `member_set` or `member_remove`.
    """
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
