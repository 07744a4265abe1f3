"""A report as hackerone.com/reports/ID.json gives it."""

from triage.common.incoming import IncomingReport
from triage.connectors.base import Context
from triage.connectors.hackerone.parsing import PLATFORM, comment_of, report_url
from triage.connectors.records import DUPLICATE, NO_TITLE, Record, Verdict
from triage.connectors.shapes import Node, latest
from triage.connectors.words import paid, plain, severity_of, state_of

_CLOSINGS = {f"Activities::Bug{name}" for name in ("Resolved", "Informative", "NotApplicable", "Spam")}


def public_report(document: Node, context: Context) -> Record:
    external_id, activities = document["id"].required, list(document["activities"])
    reporter = document["reporter.username"].text
    as_of = latest(document["disclosed_at"].moment, *(item["created_at"].moment for item in activities))
    report = IncomingReport(
        external_id=external_id,
        title=document["title"].prose or NO_TITLE,
        # A limited disclosure has no text, and any may be redacted, so it never replaces the API's.
        body=document["vulnerability_information"].prose or None,
        reporter=reporter,
        submitted_at=document["submitted_at"].date(context.dates)
        or document["created_at"].date(context.dates),
        severity=severity_of(document["severity_rating"].text or document["severity.rating"].text),
        weakness=document["weakness.name"].text,
        asset=document["structured_scope.asset_identifier"].text,
        url=report_url(external_id),
    )
    state = state_of(document["substate"].text)
    originals = [document["original_report_id"], *(item["original_report_id"] for item in activities)]
    closed_at = latest(*(item["created_at"].moment for item in activities if item["type"].text in _CLOSINGS))
    original = next((node.text for node in originals if node.text), None) if state == DUPLICATE else None
    return Record(
        external_id=external_id,
        report=report,
        verdict=Verdict(state, as_of, closed_at, report.severity, original) if state else None,
        comments=tuple(
            comment
            for item in activities
            for comment in comment_of(
                item,
                actor=item["actor.username"].text,
                reporters={reporter},
                internal=bool(item["is_internal"]),
            )
        ),
        bounties=paid(plain(document["bounty_amount"].text), currency=document["team.default_currency"].text),
        platform=PLATFORM,
    )
