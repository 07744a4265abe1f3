"""The queue's standing views, their counts, and its orders."""

from django.db.models import Case, Count, F, Q, QuerySet, When

from triage.findings.models import Finding
from triage.findings.states import CLOSED, VALID, Severity, State, severity_rank
from triage.programs.models import User

VIEWS = {
    "mine": "Mine",
    "team": "Team",
    "waiting": "Waiting",
    "accepted": "Accepted",
    "closed": "Closed",
    "held": "Held",
    "all": "All",
}
SORTS = {
    "priority": "Priority",
    "due": "Deadline",
    "severity": "Severity",
    "newest": "Newest",
    "oldest": "Oldest",
    "reports": "Most reports",
}


def in_view(view: str, user: User) -> Q:
    team = Q(needs_attention=True, held=False)
    return {
        "mine": team & Q(owner=user),
        "team": team,
        "waiting": Q(state=State.NEEDS_INFO),
        "accepted": Q(state__in=sorted(VALID - CLOSED)),
        "closed": Q(state__in=sorted(CLOSED)),
        "held": Q(needs_attention=True, held=True),
        "all": Q(),
    }[view]


def view_counts(findings: QuerySet[Finding], user: User) -> dict[str, int]:
    """Read from the index `finding_counts` alone, which is why this counts states and not ids."""
    return findings.aggregate(**{view: Count("state", filter=in_view(view, user) or None) for view in VIEWS})


def rated(severity: str) -> Q:
    """Our own severity, or until we give one, the claimed one."""
    return Q(severity=severity) | Q(severity="", claimed_severity=severity)


RANK = Case(*(When(rated(name), then=severity_rank(name)) for name in Severity.values), default=-1)


def in_order(findings: QuerySet[Finding], sort: str) -> QuerySet[Finding]:
    leading = {
        "priority": [],
        "due": [F("due_at").asc(nulls_last=True)],
        "severity": [RANK.desc()],
        "newest": [F("submitted_at").desc()],
        "oldest": [F("submitted_at").asc()],
        "reports": [F("report_count").desc()],
    }[sort]
    return findings.order_by(*leading, "-priority", "pk")
