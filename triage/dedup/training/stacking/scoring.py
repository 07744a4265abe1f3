"""Counts how well held-out backlogs are stacked. docs/stacking.md defines the figures."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from triage.dedup.stacking.backlog import stacks_of
from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.model import Model
from triage.dedup.stacking.types import Group, Stack
from triage.dedup.training.stacking.examples import Case
from triage.dedup.training.stacking.learning import folds_of

Families = Mapping[str, str]
"""The bug of each judged report."""

COVERAGE = 0.72
"""Under the aim of 0.75, since a fold has seen only some of the programs that the shipped model has."""
_SHIFTS = [step / 25 for step in range(-25, 26)]


def count(stacks: Sequence[Stack], families: Families) -> Counter[str]:
    """Plays a reviewer who never errs, and who decides the commonest bug of each stack in turn."""
    bugs, leading, waiting = set(families.values()), set(), set(families)
    counts = Counter(judged=len(families), bugs=len(bugs))
    for stack in stacks:
        members = [name for name in stack.reports if name in families]
        if members:
            bug, size = commonest(members, families)
            leading.add(bug)
            counts.update(right=size - 1, wrong=len(members) - size)
            fits = [[stack.fit[n] for n in members if (families[n] == bug) == side] for side in (True, False)]
            counts.update(
                orders=len(fits[0]) * len(fits[1]), ordered=sum(a > b for a in fits[0] for b in fits[1])
            )
        if undecided := [name for name in members if name in waiting]:
            bug = commonest(undecided, families)[0]
            waiting -= {name for name in undecided + stack.nearby if families.get(name) == bug}
            counts["screens"] += 1
    counts.update(screens=len(waiting), hidden=len(bugs - leading))
    return counts


def commonest(names: Sequence[str], families: Families) -> tuple[str, int]:
    return Counter(families[name] for name in names).most_common(1)[0]


def verdicts(families: Families) -> list[Group]:
    """A decided group for each bug of these reports."""
    decided: dict[str, list[str]] = {}
    for name, bug in families.items():
        decided.setdefault(bug, []).append(name)
    return [Group(f"decided {bug}", tuple(names), decided=True) for bug, names in decided.items()]


def count_repeats(stacks: Sequence[Stack], decided: Sequence[Group], families: Families) -> Counter[str]:
    """Where the waiting reports of decided bugs went."""
    group_of = {families[group.reports[0]]: group.id for group in decided}
    counts: Counter[str] = Counter()
    for stack in stacks:
        for name in stack.reports:
            if name in families:
                home = group_of.get(families[name])
                counts.update(
                    repeats=int(home is not None),
                    placed=int(stack.decided is not None),
                    home=int(home is not None and home == stack.decided),
                    named=int(home != stack.decided and home in dict(stack.similar)),
                )
    return counts


def figures(counts: Counter[str]) -> dict[str, float]:
    """Those that these counts have the means for."""
    shares = {
        "coverage": (counts["right"], counts["judged"] - counts["bugs"]),
        "precision": (counts["right"], counts["right"] + counts["wrong"]),
        "hidden": (counts["hidden"], counts["bugs"]),
        "screens": (counts["screens"], counts["bugs"]),
        "wrong_last": (counts["ordered"], counts["orders"]),
        "gathered": (counts["home"], counts["repeats"]),
        "gathered_or_similar": (counts["home"] + counts["named"], counts["repeats"]),
        "gathered_rightly": (counts["home"], counts["placed"]),
    }
    return {name: round(part / whole, 4) for name, (part, whole) in shares.items() if whole}


def cross_validated(cases: Sequence[Case], models: Sequence[Model]) -> dict[str, dict[str, float]]:
    """The figures of each kind of backlog. `models` has one for each fold."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case, fold in zip(cases, folds_of(cases), strict=True):
        counts[case.kind].update(_played(case, models[fold]))
    return {kind: figures(found) for kind, found in counts.items()}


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
        return figures(sum(counts, Counter())).get("coverage", 1)

    return shifted(_SHIFTS[bisect_left(_SHIFTS, COVERAGE, hi=len(_SHIFTS) - 1, key=coverage)])


def _undecided(case: Case, graph: Graph, model: Model) -> Counter[str]:
    singles = [Group(name, (name,)) for name in graph.profiles.ids]
    return count(stacks_of(graph, model.links, singles, sequential=True), case.families)


def _played(case: Case, model: Model) -> Counter[str]:
    """First with nothing decided, then with half of the reports decided and the others arriving late."""
    graph = case.graph(model.pairs)
    counts = _undecided(case, graph, model)
    early = set(Random(0).sample(sorted(case.families), len(case.families) // 2))
    decided = verdicts({name: case.families[name] for name in sorted(early)})
    waiting = [Group(name, (name,)) for name in graph.profiles.ids if name not in early]
    late = stacks_of(graph, model.links, decided + waiting)
    counts.update(count_repeats(late, decided, case.families))
    return counts
