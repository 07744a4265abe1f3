"""A lead's work on the team: roles, removals and invitations."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction

from triage.common.errors import Conflict, NotFound
from triage.findings.actions import Action
from triage.programs.access import Right, rights_of
from triage.programs.accounts import email_cleaned, newcomer_create
from triage.programs.assets import assets_named
from triage.programs.credentials import invitation_create, invitation_find
from triage.programs.letters import letter_send
from triage.programs.models import Invitation, Membership, Program, User
from triage.programs.throttle import count
from triage.workflows.change import acting, begin
from triage.workflows.membership import member_remove, member_set, members_reconcile

INVITATION_MAILS_AN_HOUR = 100


class Invited(NamedTuple):
    invitation: Invitation
    link: str
    mailed: bool


def edit(
    *, actor: User, member_id: int, role: str | None = None, assets: Collection[str] | None = None
) -> Membership:
    """What is None stays as it is."""
    with acting(actor, _member(actor, member_id).program_id, Right.MANAGE) as change:
        member = _member(actor, member_id)
        chosen = None if assets is None else assets_named(change.program, assets)
        member_set(change, user=member.user, role=role or member.role, assets=chosen)
        members_reconcile(change)
    member.refresh_from_db()
    return member


def remove(*, actor: User, member_id: int) -> None:
    with acting(actor, _member(actor, member_id).program_id, Right.MANAGE) as change:
        member_remove(change, member=_member(actor, member_id))
        members_reconcile(change)


def _member(actor: User, member_id: int) -> Membership:
    return Membership.objects.current().get_visible(actor, pk=member_id)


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
