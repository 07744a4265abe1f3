"""Scores each backlog with networks that have not seen its program."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from triage.dedup.stacking.backlog import stacks_of
from triage.dedup.stacking.model import Model
from triage.dedup.stacking.types import Group
from triage.dedup.training.stacking import scoring
from triage.dedup.training.stacking.examples import Case
from triage.dedup.training.stacking.learning import folds_of


def cross_validated(cases: Sequence[Case], models: Sequence[Model]) -> dict[str, dict[str, float]]:
    """The figures of each kind of backlog. `models` has one for each fold."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case, fold in zip(cases, folds_of(cases), strict=True):
        counts[case.kind].update(_played(case, models[fold]))
    return {kind: scoring.figures(found) for kind, found in counts.items()}


def _played(case: Case, model: Model) -> Counter[str]:
    """First with nothing decided, then with half of the reports decided and the others arriving late."""
    graph = case.graph(model.pairs)
    singles = [Group(name, (name,)) for name in graph.profiles.ids]
    counts = scoring.count(stacks_of(graph, model.links, singles, in_turn=True), case.families)
    early = set(Random(0).sample(sorted(case.families), len(case.families) // 2))
    decided = scoring.verdicts({name: case.families[name] for name in sorted(early)})
    late = stacks_of(graph, model.links, decided + [each for each in singles if each.id not in early])
    counts.update(scoring.count_repeats(late, decided, case.families))
    return counts
