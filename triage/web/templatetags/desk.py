"""Filters for the desk's own templates."""

from typing import Any

from django import template

from triage.findings.history import sentence
from triage.findings.models import Finding
from triage.findings.states import REJECTED

register = template.Library()
register.filter(sentence)


@register.filter
def is_rejected(finding: Finding | None) -> bool:
    return finding is not None and finding.state in REJECTED


@register.filter
def telling_reasons(finding: Finding) -> list[dict[str, Any]]:
    """What moved its priority, strongest first. A row shows severity and deadline in other ways."""
    reasons = [each for each in finding.priority_reasons if each["key"] not in {"severity", "deadline"}]
    alarms = [each for each in reasons if each["key"] == "critical"]
    moved = [each for each in reasons if each["factor"] != 1]
    moved.sort(key=lambda each: min(each["factor"], 1 / (each["factor"] or 1)))
    return alarms + moved if finding.needs_attention else []
