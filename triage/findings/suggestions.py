"""The other findings that a finding may be a duplicate of."""

from dataclasses import dataclass

from triage.findings.models import Finding, Match
from triage.findings.states import REJECTED, UNDECIDED, VALID
from triage.programs.models import User

SHOWN = 5
READ = 100
LIKELY = 0.2
"""A suggestion below this is only listed in the details, where no key acts on it and nothing waits for it."""
WORTH_READING = 0.1
"""Below this, about one suggestion in a hundred is right."""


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
        for match in shown.select_related("other__finding__rejection_reason").defer("other__body")
        if match.other.finding
    ]


def worth_reading(finding: Finding, suggestions: list[Suggestion]) -> list[Suggestion]:
    """Those that are likely enough, and that could still change who is paid."""
    return [
        each for each in suggestions if each.probability >= WORTH_READING and _matters(finding, each.finding)
    ]


def _matters(finding: Finding, other: Finding) -> bool:
    if finding.state in UNDECIDED:
        return True
    if finding.state in REJECTED:
        # A real bug's reporter may have been turned away.
        return other.state in VALID
    # One bug may be paid twice, or to the wrong person. A regression is paid again on purpose.
    return other.state not in REJECTED and other.pk != finding.regression_of_id
