"""Which findings a set of the queue's filters selects, for the pages and the API alike."""

from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.evidence.selectors import with_signal
from triage.findings.models import Finding, Flag
from triage.findings.queue.listing import in_order, in_view, rated
from triage.findings.search.selectors import search_findings
from triage.findings.states import UNDECIDED, Severity, State
from triage.programs.models import User

DUE_SOON = timedelta(days=1)
STATES = [("undecided", "Undecided"), *State.choices]
CLAIMS = [*Severity.choices, ("unrated", "Unrated")]
MARKS = [
    ("links", "Links to check"),
    ("overdue", "Overdue"),
    ("due", "Due within a day"),
    ("regression", "Possible regression"),
    ("embargoed", "Under embargo"),
    *Flag.Kind.choices,
]


def default_view(findings: QuerySet[Finding], user: User, chosen: Mapping[str, str]) -> str:
    if chosen.keys() - {"sort"}:
        return "all"
    return "mine" if findings.filter(in_view("mine", user)).exists() else "team"


def select(findings: QuerySet[Finding], user: User, chosen: Mapping[str, str]) -> QuerySet[Finding]:
    """`chosen` holds a view, and only those other filters that are set."""
    findings = findings.filter(in_view(chosen["view"], user))
    lookups = {"owner": "owner__username", "asset": "asset__name", "tag": "tags__name"}
    findings = findings.filter(**{path: chosen[name] for name, path in lookups.items() if name in chosen})
    if state := chosen.get("state"):
        findings = findings.filter(state__in=sorted(UNDECIDED) if state == "undecided" else [state])
    if claimed := chosen.get("claimed"):
        findings = findings.filter(claimed_severity="" if claimed == "unrated" else claimed)
    if "severity" in chosen:
        findings = findings.filter(rated(chosen["severity"]))
    if "has" in chosen:
        findings = findings.filter(_marked(chosen["has"]))
    if "signal" in chosen:
        findings = with_signal(findings, chosen["signal"])
    return in_order(search_findings(findings, chosen.get("q", "")), chosen.get("sort", "priority"))


def _marked(mark: str) -> Q:
    now = timezone.now()
    return {
        "links": Q(unconfirmed_count__gt=0),
        "overdue": Q(due_at__lt=now),
        "due": Q(due_at__lt=now + DUE_SOON),
        "regression": Q(regression_of__isnull=False),
        "embargoed": Q(embargoed=True),
    }.get(mark, Q(pk__in=Flag.objects.filter(kind=mark, cleared_at=None).values("finding")))
