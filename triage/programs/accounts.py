"""A person's account, which is theirs and no program's: no lead's action reaches these."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db import IntegrityError, transaction

from triage.common.errors import Conflict
from triage.programs.credentials import links_revoke
from triage.programs.models import User


def user_find(username: str) -> User | None:
    return User.objects.filter(username__iexact=User.normalize_username(username)).first()


def user_create(*, username: str, email: str = "", password: str | None = None) -> User:
    try:
        with transaction.atomic():
            return User.objects.create_user(username, email.lower(), password)
    except IntegrityError:
        raise Conflict(f"The username {username} is taken.") from None


@transaction.atomic
def email_set(*, user: User, email: str) -> None:
    user.email = email.lower()
    user.save(update_fields=["email"])
    # allauth keeps a copy of each address that it has seen, and would still send reset links there.
    EmailAddress.objects.filter(user=user).delete()


@transaction.atomic
def password_set(*, user: User, password: str) -> None:
    """This also ends the user's sessions, as Django ties them to the password."""
    user.set_password(password)
    user.save(update_fields=["password"])
    links_revoke(user=user)


def totp_reset(*, user: User) -> None:
    """Forget the authenticator app and the recovery codes."""
    Authenticator.objects.filter(user=user).delete()
