"""A stored report as the engine reads it."""

from triage.dedup.types import Document
from triage.findings.models import Report


def document_of(report: Report) -> Document:
    reporter = report.reporter
    return Document(
        id=str(report.pk),
        title=report.title,
        body=report.body,
        reporter=f"{reporter.platform}:{reporter.handle}" if reporter else None,
        weakness=report.weakness or (f"CWE-{report.cwe}" if report.cwe else None),
        asset=report.claimed_asset or None,
    )
