"""Limits on what comes in and goes out."""

from ipaddress import ip_network

from django.core.exceptions import ImproperlyConfigured

from bounty.settings.environment import text


def _positive(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or not int(value):
        raise ImproperlyConfigured(f"{name} must be a whole number above zero")
    return int(value)


BOUNTY_HTTP_SECONDS = _positive("BOUNTY_HTTP_SECONDS", 20)
BOUNTY_MAX_ANSWER_BYTES = _positive("BOUNTY_MAX_ANSWER_BYTES", 50 * 1024 * 1024)
BOUNTY_MAX_ATTACHMENT_BYTES = _positive("BOUNTY_MAX_ATTACHMENT_BYTES", 25 * 1024 * 1024)
try:
    BOUNTY_ALLOWED_NETWORKS = [
        ip_network(network) for network in text("BOUNTY_ALLOWED_NETWORKS").replace(",", " ").split()
    ]
except ValueError as error:
    raise ImproperlyConfigured(f"BOUNTY_ALLOWED_NETWORKS must look like 10.1.0.0/16,::1: {error}") from None

BOUNTY_MAX_DELIVERY_BYTES = 5 * 1024 * 1024
