"""Reports that make one kind of claim about different targets, each in its own words."""

from tests.support.stacking import no_automatic_links
from triage.findings.models import Finding, Match
from triage.workflows import verdicts

HEADER_REASON = "missing header with no impact"
HEADERS = [
    ("Missing HSTS header on shop.kiln.example", "The response has no Strict-Transport-Security header."),
    ("HSTS header not set at docs.kiln.example", "No Strict-Transport-Security header is sent in responses."),
    ("blog.kiln.example lacks the HSTS header", "The Strict-Transport-Security header is missing there."),
    ("No HSTS header for status.kiln.example", "Its response lacks a Strict-Transport-Security header."),
    ("HSTS header missing from help.kiln.example", "A Strict-Transport-Security header is not set at all."),
    ("jobs.kiln.example: missing HSTS header", "Responses come with no Strict-Transport-Security header."),
    ("HSTS header is not set on news.kiln.example", "The Strict-Transport-Security header is never sent."),
]
INJECTIONS = [
    (f"SQL injection in {place}", f"The {name} parameter is put into the SQL query unescaped: {proof}.")
    for place, name, proof in [
        ("/orders/export", "sort", "a UNION SELECT dumps the database"),
        ("/teams/search", "name", "a UNION SELECT dumps the tables"),
        ("/invoices/list", "year", "with UNION SELECT the database is dumped"),
        ("/audit/filter", "actor", "UNION SELECT dumps any table of the database"),
    ]
]


def separate(cast, texts, **fields):
    """A finding for each, which the matcher does not take for a copy of another."""
    with no_automatic_links(cast):
        ids = [cast.submit(*text, **fields).finding_id for text in texts]
    # Texts this short look like duplicates, as real reports about two targets do not.
    Match.objects.filter(report__finding__in=ids).delete()
    return [Finding.objects.get(pk=pk) for pk in ids]


def reject(cast, *findings, name=HEADER_REASON, actor=None, **values):
    return [
        verdicts.decide(actor=actor or cast.lead, finding_id=each.pk, rejection_reason=name, **values)
        for each in findings
    ]


def accept(cast, *findings, severity="high"):
    return [verdicts.accept(actor=cast.lead, finding_id=each.pk, severity=severity) for each in findings]


def states(findings):
    return [Finding.objects.get(pk=each.pk).state for each in findings]
