"""The one search, for pages and API. It narrows rows that the caller has already limited to a user's.

Neither database can tell how many hits to expect, so the plan is chosen here. A few hits are each looked up.
With many, the caller's rows are tested in their own order, which can stop as soon as a page is full.
"""

import re
from typing import TypeVar

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.lookups import GreaterThan

from triage.common.text import storable
from triage.findings.models import Finding, Report
from triage.findings.search.index import MOST_QUERY_TERMS, has_more_than, parse, report_ids

FEW = 4000
_Reports = TypeVar("_Reports", bound=QuerySet[Report])
_Findings = TypeVar("_Findings", bound=QuerySet[Finding])
_REFERENCE = re.compile(r"([FR])-([0-9]{1,15})", re.IGNORECASE)


def _tested(condition: Q) -> Q:
    """The same condition, in a form that a planner can only apply row by row, from left to right."""
    return Q(Case(When(condition, then=True), default=False))


def _matching(text: str) -> tuple[Q, bool]:
    """The condition on reports, and whether many meet it."""
    if reference := _REFERENCE.fullmatch(text):
        return Q(**{"finding" if reference[1] in "Ff" else "pk": int(reference[2])}), False
    query = parse(text)
    if not query.terms and not query.prefixes:
        return Q(pk__in=[]), False
    hits = Q(pk__in=report_ids(query))
    phrases = Q(*(Q(title__icontains=phrase) | Q(body__icontains=phrase) for phrase in query.phrases))
    if has_more_than(query, FEW):
        return _tested(hits & phrases), True
    return hits & _tested(phrases) if phrases else hits, False


def search_reports(reports: _Reports, text: str) -> _Reports:
    """Those that have every word of `text`, or that it names as R-12 or F-3. Blank text narrows nothing."""
    text = storable(text).strip()
    return reports.filter(_matching(text)[0]) if text else reports


def search_findings(findings: _Findings, text: str) -> _Findings:
    """Those with a matching report, or whose title was rewritten with these words."""
    text = storable(text).strip()
    if not text:
        return findings
    words = text.split()[:MOST_QUERY_TERMS]
    retitled = Q(title_is_manual=True) & Q(*(Q(title__icontains=word[:200]) for word in words))
    condition, many = _matching(text)
    reports = Report.objects.filter(condition)
    if many:
        # Not EXISTS, which PostgreSQL may answer by reading every report first.
        member = reports.filter(finding=OuterRef("pk")).values("finding")[:1]
        return findings.filter(Q(GreaterThan(Subquery(member), 0)) | retitled)
    ids = reports.values("finding").union(Finding.objects.filter(retitled).values("pk"), all=True)
    return findings.filter(pk__in=ids)
