"""Stacks one program's backlog."""

from collections.abc import Collection, Sequence

import numpy as np

from triage.dedup import model as matching
from triage.dedup.features import Features
from triage.dedup.stacking.clusters import gather, starting_clusters
from triage.dedup.stacking.describing import Description
from triage.dedup.stacking.graph import Graph, Profiles
from triage.dedup.stacking.model import Model, Network, shipped
from triage.dedup.stacking.overrules import PairFacts, pair_facts
from triage.dedup.stacking.pairs import Pairs
from triage.dedup.stacking.types import Group, Stack
from triage.dedup.stacking.vectors import Vectors, has_embeddings


class Backlog:
    """Making one is the costly part, and depends on the texts only. Keep it between verdicts."""

    def __init__(self, features: Sequence[Features], model: Model | None = None) -> None:
        self._model = model or shipped(semantic=has_embeddings(features))
        self._graph = _graph_of(vectors_of(features), self._model.pairs) if features else None

    def stacks(
        self, groups: Sequence[Group], apart: Collection[tuple[str, str]] = (), *, sequential: bool = False
    ) -> list[Stack]:
        """The largest first. `apart` are pairs of groups that a person ruled to be different bugs.

        `sequential` is for a list that is worked from the top and not stacked again after each verdict: the
        stacks above will be decided by then, so `nearby` spends no rows on them.
        """
        if self._graph is None:
            return []
        return stacks_of(self._graph, self._model.links, groups, apart, sequential=sequential)


def vectors_of(features: Sequence[Features]) -> Vectors:
    """In the order of their ids, so that the order given changes nothing."""
    by_id = {each.id: each for each in features}
    return Vectors([by_id[name] for name in sorted(by_id)], matching.shipped(semantic=False).background)


def _graph_of(vectors: Vectors, network: Network) -> Graph:
    pairs = Pairs(vectors)
    scored = [(network.probabilities(table), *pair_facts(overlap)) for overlap, table in pairs.tables()]
    chances, *facts = map(np.concatenate, zip(*scored, strict=True))
    return Graph(Profiles(vectors), pairs.first, pairs.second, chances, PairFacts(*facts))


def stacks_of(
    graph: Graph,
    network: Network,
    groups: Sequence[Group],
    apart: Collection[tuple[str, str]] = (),
    *,
    sequential: bool = False,
) -> list[Stack]:
    groups = sorted((group for group in groups if group.reports), key=lambda group: min(group.reports))
    if all(group.decided for group in groups):
        return []
    row_of = {name: row for row, name in enumerate(graph.profiles.ids)}
    number_of = {group.id: number for number, group in enumerate(groups)}
    clusters = starting_clusters(
        graph,
        [sorted(row_of[name] for name in group.reports) for group in groups],
        [group.decided for group in groups],
        [(number_of[a], number_of[b]) for a, b in apart if a in number_of and b in number_of],
    )
    return Description(graph, groups, gather(graph, clusters, network), network).stacks(sequential=sequential)
