"""The other findings that a finding may be a duplicate of."""

from dataclasses import dataclass

from triage.findings.models import Finding, Match
from triage.programs.models import User

SHOWN = 5
READ = 100
LIKELY = 0.2
"""A suggestion below this is only listed at the side, where no key acts on it and nothing waits for it."""


@dataclass(frozen=True)
class Suggestion:
    finding: Finding
    probability: float
    match: Match


def suggestions_for(*, user: User, finding: Finding) -> list[Suggestion]:
    """Best first, one per finding, without those that a person has ruled out."""
    rejected = Match.objects.filter(verdict=Match.Verdict.REJECTED).order_by()
    ruled_out = (
        rejected.filter(report__finding=finding)
        .values_list("other__finding", flat=True)
        .union(rejected.filter(other__finding=finding).values_list("report__finding", flat=True))
    )
    matches = (
        Match.objects.visible_to(user)
        .filter(report__finding=finding, verdict="", probability__gt=0)
        .exclude(other__finding__in={*ruled_out, finding.pk})
    )
    best: dict[int, int] = {}
    for pk, other_id in matches.values_list("pk", "other__finding")[:READ]:
        best.setdefault(other_id, pk)
    shown = Match.objects.filter(pk__in=list(best.values())[:SHOWN])
    return [
        Suggestion(match.other.finding, match.probability, match)
        for match in shown.select_related("other__finding").defer("other__body")
        if match.other.finding
    ]
