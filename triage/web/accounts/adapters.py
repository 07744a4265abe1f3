"""How django-allauth is fitted to this product."""

import time
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from triage.common.errors import Conflict
from triage.programs.accounts import letter_send, password_set
from triage.programs.models import User
from triage.programs.sealing import Unsealable, seal, unseal
from triage.web.accounts.sso import sso_name, uses_sso

SIGNED_IN_AT = "signed_in_at"
UNSAID = {"account/messages/logged_in.txt", "account/messages/logged_out.txt"}


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The username or the password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Try again in five minutes.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """allauth's own key holds the Host header, which would give a guesser a new count for each port."""
        return str(credentials.get("username", "")).upper().casefold()

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        request.session[SIGNED_IN_AT] = time.time()

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Not just after signing in, nor for someone who came by a link and has nothing to show yet."""
        age = time.time() - self.request.session.get(SIGNED_IN_AT, 0)
        return age > settings.ACCOUNT_REAUTHENTICATION_TIMEOUT and bool(
            self.get_reauthentication_methods(self.request.user)
        )

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        methods: list[dict[str, str]] = super().get_reauthentication_methods(user)
        if user.is_authenticated and uses_sso(user):
            methods.append({"id": "sso", "description": f"Use {sso_name()}", "url": reverse("sso")})
        return methods

    def set_password(self, user: User, password: str) -> None:
        password_set(user=user, password=password)

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """The link is on the configured address, whatever host the request named."""
        link = settings.BOUNTY_URL + urlsplit(context["password_reset_url"]).path
        letter_send("password_reset", email, {"user": user, "link": link})

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template not in UNSAID:
            super().add_message(request, level, message_template, *args, **kwargs)


class TotpAdapter(DefaultMFAAdapter):
    """Keeps authenticator secrets and recovery codes encrypted."""

    def get_totp_label(self, user: User) -> str:
        return user.username

    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return str(unseal(encrypted_text))
        except Unsealable as error:
            raise Conflict(
                "Your authenticator was set up under another secret key. Whoever runs this server can add "
                "that key to BOUNTY_OLD_SECRET_KEYS, or run the command “link” with --reset-totp."
            ) from error
