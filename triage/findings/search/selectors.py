"""The one search, for pages and API. It narrows rows that the caller has already limited to a user's."""

import re
from typing import TypeVar

from django.db.models import F, Q, QuerySet

from triage.common.text import storable
from triage.findings.models import Finding, Report
from triage.findings.search.index import report_ids
from triage.findings.search.terms import MOST_QUERY_TERMS, parse

_Reports = TypeVar("_Reports", bound=QuerySet[Report])
_Findings = TypeVar("_Findings", bound=QuerySet[Finding])
_REFERENCE = re.compile(r"([FR])-([0-9]{1,15})", re.IGNORECASE)


def _matching(text: str) -> Q:
    if reference := _REFERENCE.fullmatch(text):
        return Q(**{"finding" if reference[1] in "Ff" else "pk": int(reference[2])})
    query = parse(text)
    if not query.terms and not query.prefixes:
        return Q(pk__in=[])
    condition = Q(indexed_id__in=report_ids(query))
    for phrase in query.phrases:
        condition &= Q(title__icontains=phrase) | Q(body__icontains=phrase)
    return condition


def search_reports(reports: _Reports, text: str) -> _Reports:
    """Those that have every word of `text`, or that it names as R-12 or F-3. Blank text narrows nothing."""
    text = storable(text).strip()
    # Adding 0 makes the database test ids against the set of hits, rather than fetch each hit's wide row.
    return reports.alias(indexed_id=F("pk") + 0).filter(_matching(text)) if text else reports


def search_findings(findings: _Findings, text: str) -> _Findings:
    """Those with a matching report, or whose title was rewritten with these words."""
    words = storable(text).split()
    if not words:
        return findings
    retitled = Finding.objects.filter(
        *(Q(title__icontains=word[:200]) for word in words[:MOST_QUERY_TERMS]), title_is_manual=True
    )
    by_text = search_reports(Report.objects.all(), text).values("finding")
    return findings.filter(pk__in=by_text.union(retitled.values("pk"), all=True))
