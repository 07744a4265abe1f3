"""A report as flat fields: a JSON line, a generic webhook, or a row of an audit or tracker."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from triage.common.dates import Dates
from triage.common.incoming import IncomingReport
from triage.common.tables import column_name
from triage.connectors.records import DUPLICATE, Record, Verdict
from triage.connectors.shapes import Node
from triage.connectors.words import cwe_of, id_of, paid, plain, sections, severity_of, state_of

# Each field's other names, the likeliest first.
_NAMES = {
    "id": "external_id id issue_key key report_id finding_id issue_id ticket_id "
    "identifier ref reference # no number",
    "title": "title finding_title issue_title report_title subject summary finding issue vulnerability name",
    "body": "body description details detail text content observation summary",
    "reporter": "reporter reported_by researcher submitter submitted_by author auditor found_by username",
    "reporter_email": "reporter_email email e_mail",
    "created_at": "created_at submitted_at reported_at created submitted reported date date_reported "
    "reported_on date_found found found_on date_identified date_created creation_date report_date opened",
    "updated_at": "updated_at updated",
    "closed_at": "closed_at resolved_at fixed_at date_fixed",
    "severity": "severity risk risk_level risk_rating rating priority",
    "cvss_vector": "cvss_vector vector",
    "weakness": "weakness category vulnerability_type class",
    "cwe": "cwe cwe_id",
    "asset": "asset target component scope host affected_asset affected_component",
    "url": "url link",
    "state": "state status",
    "duplicate_of": "duplicate_of",
    "bounty": "bounty reward",
    "currency": "currency",
}
NAMES = {field: tuple(names.split()) for field, names in _NAMES.items()}
_SECTIONS = (
    *("location", "file", "endpoint", "impact", "steps_to_reproduce", "steps", "proof_of_concept", "poc"),
    *("evidence", "recommendation", "recommendations", "remediation", "mitigation", "notes"),
)
_KNOWN = {name for names in NAMES.values() for name in names} | set(_SECTIONS)
_name = lru_cache(maxsize=512)(column_name)


def normalised(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {_name(key[:200]): value for key, value in fields.items()}


def is_header(columns: set[str]) -> bool:
    """A title and one more known column, so that a heading above the table does not pass for one."""
    return bool(columns.intersection(NAMES["title"])) and len(columns & _KNOWN) > 1


def derived_id(*parts: str | None) -> str:
    return hashlib.sha256("\0".join(part or "" for part in parts).encode(errors="replace")).hexdigest()[:16]


class _Fields:
    """Takes each column once, so that `summary` is the title or the body, and never both."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.left = dict(values)

    def __getitem__(self, field: str) -> Node:
        name = next((name for name in NAMES[field] if name in self.left), field)
        return Node(self.left.pop(name, None), name)


def flat_record(values: Mapping[str, Any], dates: Dates, *, from_table: bool = False) -> Record:
    """A table's row may lack an id, and then gets one made from its text."""
    fields = _Fields(values)
    given_id, title = fields["id"], fields["title"]
    external_id = id_of(given_id.text) if from_table else given_id.required
    body, reporter, weakness, cwe = (
        fields["body"].prose,
        fields["reporter"],
        fields["weakness"],
        fields["cwe"],
    )
    parts = {name.replace("_", " ").capitalize(): Node(fields.left.get(name)).text for name in _SECTIONS}
    body = sections(body, parts) or body
    handle = reporter.text or reporter["username"].text or reporter["name"].text
    report = IncomingReport(
        external_id=external_id or derived_id(title.text, body, handle),
        title=title.required,
        body=body,
        reporter=handle or None,
        reporter_email=fields["reporter_email"].text or None,
        submitted_at=fields["created_at"].date(dates),
        updated_at=fields["updated_at"].date(dates),
        severity=severity_of(fields["severity"].text),
        cvss_vector=fields["cvss_vector"].text or None,
        weakness=weakness.text or weakness["name"].text or None,
        cwe=cwe.number or cwe_of(cwe.text) or cwe_of(weakness.text),
        asset=fields["asset"].text or None,
        url=fields["url"].text or None,
    )
    original, closed_at, bounty = (
        id_of(fields["duplicate_of"].text),
        fields["closed_at"].date(dates),
        fields["bounty"],
    )
    # In our own export, `state` is that of the report's finding.
    state = DUPLICATE if original else None if "original" in values else state_of(fields["state"].text)
    amount = bounty.text if isinstance(bounty.value, str) else plain(bounty.text)
    return Record(
        external_id=report.external_id,
        report=report,
        verdict=Verdict(state, report.updated_at, closed_at, report.severity, original) if state else None,
        bounties=paid(amount, currency=fields["currency"].text, at=closed_at),
    )
