"""Signed events for the team's own tools."""
