"""Checking what a report cites, and other signals that help to read it."""
