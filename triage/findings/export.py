"""A report as one line of an export, in the shape that `ingest` reads."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from triage.findings.models import Report
from triage.findings.models.guard import UNREAD

TELLING = (
    "title",
    "body",
    "reporter",
    "severity",
    "weakness",
    "asset",
    "finding_severity",
    "rejection_reason",
)


def without_secrets(line: dict[str, Any], *, any_embargo: bool) -> dict[str, Any]:
    """Blank what an embargoed report says. Until it is matched, any report might be about such a flaw."""
    if line["embargoed"] or (any_embargo and not line["matched"]):
        return line | dict.fromkeys(TELLING) | {"withheld": True}
    return line


def export_lines(reports: QuerySet[Report]) -> Iterator[dict[str, Any]]:
    rows = reports.select_related("reporter", "finding__owner", "finding__rejection_reason").annotate(
        waits=UNREAD
    )
    for report in rows.order_by("pk").iterator(chunk_size=200):
        finding = report.finding
        yield {
            "id": report.external_id,
            "external_id": report.external_id,
            "report_id": report.pk,
            "reference": report.reference,
            "platform": report.platform,
            "title": report.title,
            "body": report.body,
            "reporter": report.reporter.handle if report.reporter else None,
            "created_at": report.submitted_at.isoformat().replace("+00:00", "Z"),
            "severity": report.claimed_severity or None,
            "weakness": report.weakness or None,
            "asset": report.claimed_asset or None,
            "known_issue": report.known_issue,
            "disposition": report.disposition,
            "finding": report.finding_id,
            "matched": not vars(report)["waits"],
            "link": report.link or None,
            "original": finding is not None and finding.original_id == report.pk,
            "assignee": finding.owner.username if finding and finding.owner else None,
            "state": finding.state if finding else None,
            "finding_severity": (finding and finding.severity) or None,
            "rejection_reason": finding.rejection_reason.name
            if finding and finding.rejection_reason
            else None,
            "embargoed": finding is not None and finding.embargoed,
        }
