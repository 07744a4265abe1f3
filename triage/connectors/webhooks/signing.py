"""Standard Webhooks signatures."""

import base64
import hmac
import secrets

PREFIX = "whsec_"


def secret_create() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signature_of(secret: str, identity: str, timestamp: str, body: bytes) -> str:
    """Raises ValueError for a secret that is not base64."""
    key = base64.b64decode(secret.removeprefix(PREFIX) + "==")
    digest = hmac.digest(key, f"{identity}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"
