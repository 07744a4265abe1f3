"""Findings, reports and their history."""
