"""Carrying out the outbox's jobs, and what a lead can do about them."""
