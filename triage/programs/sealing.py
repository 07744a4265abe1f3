"""Encrypting credentials and payees' details, with keys derived from the installation's secret key."""

import base64
import hmac
import json
from functools import lru_cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from triage.common.errors import Conflict


class Unsealable(Conflict):
    """The credentials were encrypted under a key that the installation no longer has."""


@lru_cache(maxsize=4)
def _cipher(*secrets: str) -> MultiFernet:
    keys = (hmac.digest(secret.encode(), b"stored credentials", "sha256") for secret in secrets)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])


def seal(value: Any) -> str:
    """Encrypt anything that JSON can hold."""
    return _cipher(settings.SECRET_KEY).encrypt(json.dumps(value).encode()).decode()


def unseal(sealed: str) -> Any:
    try:
        return json.loads(_cipher(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS).decrypt(sealed))
    except InvalidToken:
        raise Unsealable(
            "The stored credentials were encrypted under another secret key. "
            "Add that key to BOUNTY_OLD_SECRET_KEYS, or enter the credentials again."
        ) from None
