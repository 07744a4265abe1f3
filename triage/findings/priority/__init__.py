"""The order of the queue."""

from triage.findings.priority.score import likely_critical

__all__ = ["likely_critical"]
