"""The other findings that a finding may be a duplicate of."""

from dataclasses import dataclass

from django.db.models import Q

from triage.findings.models import Finding, Match, Report
from triage.programs.models import User

SHOWN = 5
READ = 100


@dataclass(frozen=True)
class Suggestion:
    finding: Finding
    probability: float
    match: Match


def suggestions_for(*, user: User, finding: Finding) -> list[Suggestion]:
    """Best first, one per finding, without those that a person has ruled out."""
    members = Report.objects.filter(finding=finding)
    ruled_out = Match.objects.filter(
        Q(report__in=members) | Q(other__in=members), verdict=Match.Verdict.REJECTED
    )
    excluded = {pk for pair in ruled_out.values_list("report__finding", "other__finding") for pk in pair}
    matches = (
        Match.objects.visible_to(user)
        .filter(report__finding=finding, verdict="")
        .exclude(other__finding__in=excluded | {finding.pk})
    )
    best: dict[int, int] = {}
    for pk, other in matches.values_list("pk", "other__finding")[:READ]:
        best.setdefault(other, pk)
    shown = Match.objects.filter(pk__in=list(best.values())[:SHOWN]).select_related("other__finding")
    return [
        Suggestion(match.other.finding, match.probability, match)
        for match in shown.defer("other__body")
        if match.other.finding
    ]
