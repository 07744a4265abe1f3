"""Notices in a Slack channel."""
