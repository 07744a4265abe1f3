"""Finding things by their signals."""

from django.db.models import QuerySet

from triage.evidence.models import Signal
from triage.findings.models import Finding


def with_signal(findings: QuerySet[Finding], kind: str) -> QuerySet[Finding]:
    """Those with a report that has the signal."""
    return findings.filter(pk__in=Signal.objects.filter(kind=kind).values("report__finding"))
