"""Stacks one program's backlog."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from triage.dedup import model as matching
from triage.dedup.features import Features
from triage.dedup.stacking.clusters import Cluster, Links, merge, starting_clusters
from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.model import shipped
from triage.dedup.stacking.overrules import PairFacts, pair_facts
from triage.dedup.stacking.pairs import Pairs
from triage.dedup.stacking.types import Group, Stack
from triage.dedup.stacking.vectors import Vectors

ROUNDS = (0.97, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.6, 0.6, 0.6)


class Backlog:
    """Making one is the costly part, and depends on the texts only. Keep it between verdicts."""

    def __init__(self, features: Sequence[Features]) -> None:
        by_id = {each.id: each for each in features}
        self._ids = sorted(by_id)
        self._row_of = {name: row for row, name in enumerate(self._ids)}
        if by_id:
            vectors = Vectors(
                [by_id[name] for name in self._ids], matching.shipped(semantic=False).background
            )
            vectors.meanings = []
            model, pairs = shipped(semantic=False), Pairs(vectors)
            scored = [(model.pairs.probabilities(table), *pair_facts(each)) for each, table in pairs.tables()]
            chances, *facts = map(np.concatenate, zip(*scored, strict=True))
            self._graph = Graph(vectors, pairs.first, pairs.second, chances, PairFacts(*facts))

    def stacks(self, groups: Sequence[Group], apart: Collection[tuple[str, str]] = ()) -> list[Stack]:
        """The largest first. `apart` are pairs of groups that a person ruled to be different bugs."""
        if all(group.decided for group in groups):
            return []
        groups = sorted(groups, key=lambda group: (sorted(group.reports), group.id))
        number_of = {group.id: number for number, group in enumerate(groups)}
        clusters = starting_clusters(
            self._graph,
            [[self._row_of[name] for name in group.reports] for group in groups],
            [group.decided for group in groups],
            [(number_of[a], number_of[b]) for a, b in apart if a in number_of and b in number_of],
        )
        for least in ROUNDS:
            links = Links(self._graph, clusters)
            clusters = merge(clusters, links, links.average, least)
        stacks = self._describe(groups, clusters)
        return sorted(stacks, key=lambda stack: -len(stack.reports))

    def _describe(self, groups: Sequence[Group], clusters: list[Cluster]) -> list[Stack]:
        graph, links = self._graph, Links(self._graph, clusters)
        inside = links.labels[graph.first] == links.labels[graph.second]
        ends = np.concatenate([graph.first[inside], graph.second[inside]])
        totals = np.bincount(ends, np.tile(graph.chances[inside], 2), graph.count)
        fit = totals / np.maximum(1, np.bincount(ends, minlength=graph.count))
        near = defaultdict(list)
        for link in np.argsort(-links.average, kind="stable"):
            one, other, chance = links.first[link], links.second[link], float(links.average[link])
            if chance > 0.002 and clusters[one].apart.isdisjoint(clusters[other].groups):
                near[one].append((other, chance))
                near[other].append((one, chance))
        waiting = [sorted(cluster.groups - {cluster.decided}) for cluster in clusters]
        reports = [
            sorted(
                (name for number in numbers for name in groups[number].reports),
                key=lambda name: -fit[self._row_of[name]],
            )
            for numbers in waiting
        ]
        stacks = []
        for at, cluster in enumerate(clusters):
            if not waiting[at]:
                continue
            ranked = sorted(near[at], key=lambda pair: -pair[1] / max(1, len(reports[pair[0]])))
            alone = len(cluster.rows) == 1
            stacks.append(
                Stack(
                    groups=[groups[number].id for number in waiting[at]],
                    decided=None if cluster.decided is None else groups[cluster.decided].id,
                    reports=reports[at],
                    fit={name: 1.0 if alone else float(fit[self._row_of[name]]) for name in reports[at]},
                    nearby=[name for other, _ in ranked for name in reports[other]][:10],
                    similar=[
                        (groups[decided].id, chance)
                        for other, chance in near[at]
                        if (decided := clusters[other].decided) is not None and chance > 0.05
                    ][:3],
                )
            )
        return stacks
