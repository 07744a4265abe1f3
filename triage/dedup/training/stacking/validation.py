"""Scores each backlog with networks that have not seen its program."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from triage.dedup.stacking.backlog import stacks_of
from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.model import Model
from triage.dedup.stacking.types import Group
from triage.dedup.training.stacking import scoring
from triage.dedup.training.stacking.examples import Case
from triage.dedup.training.stacking.learning import folds_of

COVERAGE = 0.72
"""Under the aim of 0.75, since a fold has seen only some of the programs that the shipped model has."""
_SHIFTS = [step / 25 for step in range(-25, 26)]


def cross_validated(cases: Sequence[Case], models: Sequence[Model]) -> dict[str, dict[str, float]]:
    """The figures of each kind of backlog. `models` has one for each fold."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case, fold in zip(cases, folds_of(cases), strict=True):
        counts[case.kind].update(_played(case, models[fold]))
    return {kind: scoring.figures(found) for kind, found in counts.items()}


def calibrated(cases: Sequence[Case], models: Sequence[Model]) -> list[Model]:
    """With the odds of a merge as low as they can be while held-out contests still reach `COVERAGE`."""
    floods = [
        (case, case.graph(models[fold].pairs), fold)
        for case, fold in zip(cases, folds_of(cases), strict=True)
        if case.kind == "contests"
    ]

    def shifted(shift: float) -> list[Model]:
        return [replace(each, links=each.links._replace(bias=each.links.bias + shift)) for each in models]

    def coverage(shift: float) -> float:
        tried = shifted(shift)
        counts = (_undecided(case, graph, tried[fold]) for case, graph, fold in floods)
        return scoring.figures(sum(counts, Counter())).get("coverage", 1)

    return shifted(_SHIFTS[bisect_left(_SHIFTS, COVERAGE, hi=len(_SHIFTS) - 1, key=coverage)])


def _undecided(case: Case, graph: Graph, model: Model) -> Counter[str]:
    singles = [Group(name, (name,)) for name in graph.profiles.ids]
    return scoring.count(stacks_of(graph, model.links, singles, sequential=True), case.families)


def _played(case: Case, model: Model) -> Counter[str]:
    """First with nothing decided, then with half of the reports decided and the others arriving late."""
    graph = case.graph(model.pairs)
    counts = _undecided(case, graph, model)
    early = set(Random(0).sample(sorted(case.families), len(case.families) // 2))
    decided = scoring.verdicts({name: case.families[name] for name in sorted(early)})
    waiting = [Group(name, (name,)) for name in graph.profiles.ids if name not in early]
    late = stacks_of(graph, model.links, decided + waiting)
    counts.update(scoring.count_repeats(late, decided, case.families))
    return counts
