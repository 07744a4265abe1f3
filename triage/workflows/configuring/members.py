"""The program's members."""

from typing import Annotated

from pydantic import Field

from triage.common.errors import BadInput
from triage.findings.change import Change
from triage.programs.access import Role
from triage.programs.credentials import link_create
from triage.programs.models import Asset, Membership, User
from triage.workflows.configuring.section import Name, Section, update


class MemberKeys(Section):
    username: Annotated[str, Field(pattern=r"^[\w.@+-]+$", max_length=150)]
    role: Role
    email: Annotated[str, Field(pattern=r"^[^@\s]+@[^@\s]+$", max_length=254)] | None = None
    assets: list[Name] | None = None


class Keys(Section):
    members: list[MemberKeys] = []


def apply(change: Change, keys: Keys) -> list[str]:
    lines = [line for number, given in enumerate(keys.members, 1) for line in _member(change, number, given)]
    if not Membership.objects.current().filter(program=change.program, role=Role.LEAD).exists():
        raise BadInput('members: a program needs at least one member with role = "lead"')
    return lines


def _member(change: Change, number: int, given: MemberKeys) -> list[str]:
    label = f"member {given.username}"
    user = User.objects.filter(username=given.username).first() or User.objects.create_user(given.username)
    member, created = Membership.objects.get_or_create(
        program=change.program, user=user, defaults={"role": given.role.value}
    )
    lines = update(user, label, {"email": given.email})
    lines += update(member, label, {"role": given.role.value, "active": True})
    if given.assets is not None:
        assets = {
            asset.name: asset for asset in Asset.objects.filter(program=change.program, name__in=given.assets)
        }
        if unknown := [name for name in given.assets if name not in assets]:
            raise BadInput(f"members[{number}].assets: the program has no asset called {unknown[0]!r}")
        if set(assets.values()) != set(member.assets.all()):
            member.assets.set(assets.values())
            lines.append(f"{label}: assets {', '.join(assets) or 'none'}")
    return (
        [f"{label}: added as {member.role}, signs in once at {link_create(user=user)}"] if created else lines
    )
