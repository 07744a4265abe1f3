"""A row of Bugcrowd's CSV export, whose id is not the API's."""

from triage.common.dates import Dates
from triage.common.incoming import IncomingReport
from triage.common.tables import column_name
from triage.connectors.bugcrowd.parsing import PLATFORM, body_of, priority_of, state_for
from triage.connectors.bugcrowd.vrt import cwe_for
from triage.connectors.records import Record, Verdict
from triage.connectors.shapes import Node, latest
from triage.connectors.words import paid

_TRUE = {"true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar"}


def is_export(columns: set[str]) -> bool:
    return {"reference_number", "title"} <= columns and bool(
        columns & {"bounty_code", "vrt_lineage", "substate"}
    )


def export_row(row: Node, dates: Dates) -> Record:
    submitted, validated, closed, paid_at = (
        row[f"{name}_at"].date(dates) for name in ("submitted", "validated", "closed", "paid")
    )
    report = IncomingReport(
        external_id=row["reference_number"].required,
        title=row["title"].text or row["caption"].text or row["title"].required,
        body=body_of(row) if "description" in row else None,
        reporter=row["username"].text,
        submitted_at=submitted,
        severity=priority_of(row["priority"]),
        weakness=row["vrt_lineage"].text,
        cwe=cwe_for([column_name(level.lower()) for level in row["vrt_lineage"].text.split(">", 2)]),
        asset=row["target_name"].text,
    )
    state = state_for(row["substate"].text, duplicate=row["duplicate"].text.lower() in _TRUE)
    as_of = latest(submitted, validated, closed)
    return Record(
        external_id=report.external_id,
        report=report,
        verdict=Verdict(state, as_of, closed or validated, report.severity) if state else None,
        bounties=paid(row["amount"].text, at=paid_at),
        platform=PLATFORM,
    )
