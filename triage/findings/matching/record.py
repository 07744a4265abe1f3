"""How the engine's claims fared with the people who checked them."""

from dataclasses import dataclass
from itertools import pairwise

from django.db.models import Count, Q

from triage.findings.models import Match, Report
from triage.programs.models import Program, User

_EDGES = (1.0, 0.98, 0.95, 0.9, 0.8, 0.7, 0.5)


@dataclass(frozen=True)
class Tally:
    """What became of automatic links and suggestions with a probability from `low` up to `high`."""

    low: float
    high: float
    confirmed: int
    overturned: int
    waiting: int
    suggestions_merged: int
    suggestions_dismissed: int

    @property
    def overturned_share(self) -> float | None:
        checked = self.confirmed + self.overturned
        return self.overturned / checked if checked else None


def track_record(*, user: User, program: Program) -> tuple[Tally, list[Tally]]:
    """In all, and by band of probability."""
    confirmed, rejected = Q(verdict=Match.Verdict.CONFIRMED), Q(verdict=Match.Verdict.REJECTED)
    unchecked = Q(report__link=Report.Link.AUTOMATIC)
    fates = [
        Q(linked=True) & confirmed & ~unchecked,
        Q(linked=True) & rejected,
        Q(linked=True) & ~rejected & unchecked,
        Q(linked=False) & confirmed,
        Q(linked=False) & rejected,
    ]
    bands = list(pairwise(_EDGES))
    within = [Q(probability__gte=low) & (Q(probability__lt=high) if high < 1 else Q()) for high, low in bands]
    matches = Match.objects.visible_to(user).within(program).filter(probability__gte=_EDGES[-1])
    counts = matches.aggregate(
        **{
            f"n{row}_{column}": Count("pk", filter=band & fate)
            for row, band in enumerate(within)
            for column, fate in enumerate(fates)
        }
    )
    table = [[counts[f"n{row}_{column}"] for column in range(len(fates))] for row in range(len(bands))]
    total = Tally(_EDGES[-1], _EDGES[0], *map(sum, zip(*table, strict=True)))
    return total, [Tally(low, high, *row) for (high, low), row in zip(bands, table, strict=True)]
