"""The program's members."""

from triage.common.errors import BadInput, under
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Event
from triage.programs.access import Role
from triage.programs.accounts import email_set, user_create, user_find
from triage.programs.assets import assets_named
from triage.programs.credentials import link_create
from triage.programs.models import Program, User
from triage.workflows.configuring.section import Name, Section
from triage.workflows.members import has_lead, member_set, members_reconcile


class MemberKeys(Section):
    username: Name
    role: Role
    email: str | None = None
    assets: list[Name] | None = None
    same_person: bool = False


class Keys(Section):
    members: list[MemberKeys] = []


def apply(change: Change, keys: Keys) -> list[str]:
    lines, seen = [], set()
    for number, given in enumerate(keys.members, 1):
        with under(f"members[{number}]"):
            if given.username.casefold() in seen:
                raise BadInput(f"{given.username} is listed twice", field="username")
            seen.add(given.username.casefold())
            lines += _member(change, given)
    if not has_lead(change.program):
        raise BadInput('members: a program needs at least one member with role = "lead"')
    members_reconcile(change)
    return lines


def _member(change: Change, given: MemberKeys) -> list[str]:
    user = user_find(given.username) or user_create(username=given.username)
    if not given.same_person:
        _refuse_namesake(change, user)
    assets = None if given.assets is None else assets_named(change.program, given.assets)
    others = Program.objects.visible_to(user).exclude(pk=change.program.pk).order_by("slug")
    elsewhere = ", ".join(others.values_list("slug", flat=True))
    is_new = not user.memberships.filter(program=change.program, active=True).exists()
    changes = member_set(change, user=user, role=given.role, assets=assets)
    if given.email and given.email.lower() != user.email:
        if elsewhere:  # Whoever gets an account's mail can reset its password.
            raise BadInput(
                f"{user} is also a member of {elsewhere}, so only they can change it. "
                "Leave the key out, or choose another username if this is someone else",
                field="email",
            )
        changes.append(f"email {user.email or 'none'} → {given.email}")
        email_set(user=user, email=given.email)
    if is_new:
        changes = [f"added as {given.role.value}, {_way_in(user, elsewhere)}"]
    return [f"member {user}: {line}" for line in changes]


def _refuse_namesake(change: Change, user: User) -> None:
    """Any lead can invite themselves under a name that another program's file is likely to hold."""
    if user.memberships.filter(program=change.program).exists():
        return
    joined = Event.objects.filter(action=Action.INVITATION_ACCEPTED, actor=user, data__newcomer=True).first()
    if joined:
        raise BadInput(
            f"someone who was invited to {joined.program.slug} chose the name {user}. "
            "If that is who you mean, add same_person = true; if not, use another name",
            field="username",
        )


def _way_in(user: User, elsewhere: str) -> str:
    shared = f"with the account that they have in {elsewhere}, " if elsewhere else ""
    if user.last_login or user.has_usable_password():
        return f"{shared}signs in as before"
    return f"{shared}signs in once at {link_create(user=user)}"
