"""A row of HackerOne's CSV export, which has no report text."""

from triage.common.dates import Dates
from triage.common.incoming import IncomingReport
from triage.connectors.hackerone.parsing import PLATFORM, report_url
from triage.connectors.records import DUPLICATE, Record, Verdict
from triage.connectors.shapes import Node, latest
from triage.connectors.words import id_of, paid, severity_of, state_of


def is_export(columns: set[str]) -> bool:
    return {"id", "title", "reported_at"} <= columns and bool(
        columns & {"substate", "severity_rating", "structured_scope"}
    )


def export_row(row: Node, dates: Dates) -> Record:
    external_id = id_of(row["id"].required)
    submitted, answered, triaged, closed, awarded = (
        row[f"{name}_at"].date(dates)
        for name in ("reported", "first_response", "triaged", "closed", "awarded")
    )
    report = IncomingReport(
        external_id=external_id,
        title=row["title"].required,
        reporter=row["reporter"].text,
        submitted_at=submitted,
        severity=severity_of(row["severity_rating"].text),
        weakness=row["weakness"].text,
        asset=row["structured_scope"].text,
        url=report_url(external_id),
    )
    state = state_of(row["substate"].text)
    original = id_of(row["original_report_id"].text) if state == DUPLICATE else None
    as_of = latest(submitted, answered, triaged, closed, awarded)
    return Record(
        external_id=external_id,
        report=report,
        verdict=Verdict(state, as_of, closed or triaged, report.severity, original, answered)
        if state
        else None,
        bounties=paid(row["bounty"].text, row["bonus"].text, at=awarded),
        platform=PLATFORM,
    )
