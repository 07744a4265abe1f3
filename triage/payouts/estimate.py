"""What undecided stacks will add, judging by the verdicts so far. Pure functions: see docs/forecast.md."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import median_low
from typing import NamedTuple

import numpy as np

from triage.findings.states import Severity, severity_rank

FEWEST_VERDICTS = 10
DRAWS = 2_000
QUANTILES = (0.05, 0.5, 0.95)
SEVERITIES = Severity.values

SIZES = {1: "1 reporter", 2: "2 reporters", 3: "3 or 4 reporters", 5: "5 or more reporters"}
USUALLY_VALID = (0.2, 0.5, 0.7, 0.9)
IMAGINED_VERDICTS = 3


class Likeness(Enum):
    """How a stack resembles what is already decided or known."""

    NEW = "new"
    REPEATS_ACCEPTED = "repeats_accepted"
    REPEATS_OTHER = "repeats_other"


DISTINCT = {Likeness.NEW: 0.7, Likeness.REPEATS_ACCEPTED: 0.05, Likeness.REPEATS_OTHER: 0.05}


class Verdict(NamedTuple):
    reporters: int
    claimed: str
    severity: str
    """Empty if it was rejected."""


class OpenStack(NamedTuple):
    reporters: int
    claimed: str
    bounties: tuple[int, ...]
    """What it would be paid as a new bug, for each of `SEVERITIES`."""
    likeness: Likeness = Likeness.NEW
    thanks: int = 0
    """For each reporter but the first of a bug."""
    round_id: int | None = None


class Range(NamedTuple):
    low: int
    middle: int
    high: int

    def plus(self, certain: int) -> "Range":
        return Range(*(certain + value for value in self))


class Row(NamedTuple):
    """One kind of stack. `bugs` and `cost` are averages, before any pool caps them."""

    label: str
    stacks: int
    verdicts: int | None
    accepted: int | None
    bugs: float
    cost: int


@dataclass(frozen=True)
class Estimate:
    """A range is None while too little has been decided."""

    cost: Range | None
    bugs: Range | None
    rows: list[Row]


def typical_claim(claims: Iterable[str]) -> str:
    """The middle one, since the highest of many claims says little."""
    ranks = [severity_rank(claim) for claim in claims if claim]
    return SEVERITIES[median_low(ranks)] if ranks else ""


def _size(reporters: int) -> int:
    return bisect_right(list(SIZES), max(reporters, 1)) - 1


def estimate(
    verdicts: Sequence[Verdict], stacks: Sequence[OpenStack], room: Mapping[int, int], scale: int = 1
) -> Estimate:
    """`room` is what is left of each round's pool. Each stack stands for `scale` like it."""
    nothing = Range(0, 0, 0)
    if not stacks:
        return Estimate(nothing, nothing, [])
    if len(verdicts) < FEWEST_VERDICTS:
        free = not any(any(each.bounties) and room.get(each.round_id or 0, 1) for each in stacks)
        return Estimate(nothing if free else None, None, [])
    random = np.random.default_rng(0)
    decided = Counter(_size(each.reporters) for each in verdicts)
    accepted = Counter(_size(each.reporters) for each in verdicts if each.severity)
    rates = [
        random.beta(
            accepted[size] + IMAGINED_VERDICTS * usual,
            decided[size] - accepted[size] + IMAGINED_VERDICTS * (1 - usual),
            DRAWS,
        )
        for size, usual in enumerate(USUALLY_VALID)
    ]
    ratings = {}
    for claimed in ("", *SEVERITIES):
        counts = Counter(each.severity for each in verdicts if each.claimed == claimed)
        counts[claimed or Severity.MEDIUM] += 2
        ratings[claimed] = random.dirichlet([counts[name] + 0.01 for name in SEVERITIES], DRAWS)

    groups = defaultdict(list)
    for each in stacks:
        groups[_size(each.reporters), each.claimed, each.likeness, each.round_id].append(each)
    costs: dict[int | None, np.ndarray] = defaultdict(lambda: np.zeros(DRAWS))
    bugs, sums = np.zeros(DRAWS), np.zeros((len(SIZES) + 1, 3))
    for (size, claimed, likeness, round_id), members in groups.items():
        count = len(members) * scale
        valid = random.binomial(count, 1 if likeness == Likeness.REPEATS_ACCEPTED else rates[size], DRAWS)
        new = random.binomial(valid, DISTINCT[likeness])
        cost = random.multinomial(new, ratings[claimed]) @ np.mean([each.bounties for each in members], 0)
        cost += valid * np.mean([each.thanks * each.reporters for each in members])
        cost -= new * np.mean([each.thanks for each in members])
        costs[round_id] += cost
        bugs += new
        sums[size if likeness == Likeness.NEW else -1] += count, new.mean(), cost.mean()
    total = sum(np.minimum(cost, room.get(pk or 0, np.inf)) for pk, cost in costs.items())
    kinds = [(label, decided[size], accepted[size]) for size, label in enumerate(SIZES.values())]
    rows = [
        Row(label, int(count), past, upheld, round(new, 1), round(cost))
        for (label, past, upheld), (count, new, cost) in zip(
            [*kinds, ("Like a decided finding", None, None)], sums.tolist(), strict=True
        )
        if count
    ]
    return Estimate(_range(total), _range(bugs), rows)


def _range(draws: np.ndarray) -> Range:
    return Range(*(round(value) for value in np.quantile(draws, QUANTILES, method="nearest").tolist()))
