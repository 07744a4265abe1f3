"""API tokens and one-time sign-in links."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from triage.programs.models import ApiToken, SignInLink, User

TOKEN_DAYS = 365
LINK_DAYS = 7


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _usable(secret: str) -> dict[str, Any]:
    return {
        "digest": _digest(secret),
        "revoked_at": None,
        "expires_at__gt": timezone.now(),
        "user__is_active": True,
    }


def token_create(*, user: User, name: str = "", days: int = TOKEN_DAYS) -> str:
    secret = f"bt_{secrets.token_urlsafe(32)}"
    expires_at = timezone.now() + timedelta(days=days)
    ApiToken.objects.create(user=user, name=name, digest=_digest(secret), expires_at=expires_at)
    return secret


def token_find(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(**_usable(secret)).first()


def link_create(*, user: User) -> str:
    secret = secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=LINK_DAYS)
    SignInLink.objects.create(user=user, digest=_digest(secret), expires_at=expires_at)
    return settings.BOUNTY_URL + reverse("sign-in-link", args=[secret])


def link_redeem(secret: str) -> User | None:
    """Use a link up. Of two requests that race, one gets the user."""
    if not SignInLink.objects.filter(**_usable(secret)).update(revoked_at=timezone.now()):
        return None
    return User.objects.get(sign_in_links__digest=_digest(secret))
