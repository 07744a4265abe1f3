"""Limits on what comes in and goes out."""

BOUNTY_MAX_DELIVERY_BYTES = 5 * 1024 * 1024
