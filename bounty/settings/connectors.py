"""Limits on what comes in and goes out."""

from ipaddress import ip_network

from bounty.settings.environment import number, parsed

BOUNTY_HTTP_SECONDS = number("BOUNTY_HTTP_SECONDS", 20)
BOUNTY_MAX_ANSWER_BYTES = number("BOUNTY_MAX_ANSWER_BYTES", 50 * 1024 * 1024)
BOUNTY_MAX_ATTACHMENT_BYTES = number("BOUNTY_MAX_ATTACHMENT_BYTES", 25 * 1024 * 1024)
BOUNTY_ALLOWED_NETWORKS = parsed(
    "BOUNTY_ALLOWED_NETWORKS",
    lambda value: [ip_network(network) for network in value.replace(",", " ").split()],
    "look like 10.1.0.0/16,::1",
)

BOUNTY_MAX_DELIVERY_BYTES = 5 * 1024 * 1024
