"""The other findings that a finding may be a duplicate of."""

from dataclasses import dataclass

from django.db.models import QuerySet

from triage.findings.models import Finding, Match
from triage.findings.states import UNDECIDED, VALID
from triage.programs.models import User

SHOWN = 5
READ = 100
LIKELY = 0.2
"""A suggestion below this is only listed in the details, where no key acts on it and nothing waits for it."""
WORTH_READING = 0.1
"""Below this, about one suggestion in a hundred is right."""
WORTH_REOPENING = 0.5
"""A verdict is questioned only by a match that is more likely than not."""


@dataclass(frozen=True)
class Suggestion:
    finding: Finding
    probability: float
    match: Match


def suggestions_for(*, user: User, finding: Finding) -> list[Suggestion]:
    """Best first, one per finding, without those that a person has ruled out."""
    return _best(finding, Match.objects.visible_to(user).filter(probability__gt=0))


def suggestions_worth_reading(*, user: User, finding: Finding) -> list[Suggestion]:
    """Those that are likely enough, and that a verdict has not made moot."""
    if finding.state in UNDECIDED:
        return _best(finding, Match.objects.visible_to(user).filter(probability__gte=WORTH_READING))
    # A person has placed the other reports since they were matched, so only the original's matches stand.
    matches = Match.objects.visible_to(user).filter(
        report=finding.original_id or 0, probability__gte=WORTH_REOPENING
    )
    if finding.state not in VALID:
        # The reporter of a real bug may have been turned away.
        return _best(finding, matches.filter(other__finding__state__in=VALID))
    # One bug may be paid twice, or to the wrong person. A regression is paid again on purpose.
    matches = matches.filter(other__finding__state__in=UNDECIDED | VALID)
    return _best(finding, matches.exclude(other__finding=finding.regression_of_id or 0))


def _best(finding: Finding, matches: QuerySet[Match]) -> list[Suggestion]:
    rejected = Match.objects.filter(verdict=Match.Verdict.REJECTED).order_by()
    ruled_out = (
        rejected.filter(report__finding=finding)
        .values_list("other__finding", flat=True)
        .union(rejected.filter(other__finding=finding).values_list("report__finding", flat=True))
    )
    matches = matches.filter(report__finding=finding, verdict="").exclude(
        other__finding__in={*ruled_out, finding.pk}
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
