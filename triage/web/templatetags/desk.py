"""Filters for the desk's own templates."""

from django import template

from triage.findings.models import Finding
from triage.findings.states import REJECTED

register = template.Library()


@register.filter
def is_rejected(finding: Finding | None) -> bool:
    return finding is not None and finding.state in REJECTED
