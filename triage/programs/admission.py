"""Letting a person into a program, for pages and the API alike."""

from allauth.mfa.models import Authenticator
from django.db.models import QuerySet

from triage.common.errors import Forbidden
from triage.programs.access import Right, rights_of
from triage.programs.models import Program, User


class TotpRequired(Forbidden):
    """The program admits only members who have an authenticator app."""


def authenticator_apps() -> QuerySet:
    return Authenticator.objects.filter(type=Authenticator.Type.TOTP)


def has_totp(user: User) -> bool:
    return authenticator_apps().filter(user=user.pk).exists()


def admit(user: User, slug: str) -> tuple[Program, frozenset[Right]]:
    program = Program.objects.get_visible(user, slug=slug)
    if program.require_totp and not has_totp(user):
        raise TotpRequired(
            f"{program} requires two-step sign-in. Set up an authenticator app for your account."
        )
    return program, rights_of(user, program)
