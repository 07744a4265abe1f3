"""The tables that the two networks learn from, made by the engine's own code."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from triage.dedup.features import Features
from triage.dedup.stacking.backlog import vectors_of
from triage.dedup.stacking.clusters import labels_of, merge, starting_clusters
from triage.dedup.stacking.gathering import SURE_ROUNDS, taken_out
from triage.dedup.stacking.graph import Graph, Profiles
from triage.dedup.stacking.links import Links
from triage.dedup.stacking.model import Network
from triage.dedup.stacking.overrules import PairFacts, pair_facts
from triage.dedup.stacking.pairs import Pairs
from triage.dedup.training.stacking.backlogs import Sample
from triage.dedup.types import Document

UNJUDGED_WEIGHT = 0.1
"""A report that nobody judged is seldom a judged bug, and a reviewer would have to untick it."""
_ROUNDS = (0.93, 0.9, 0.8, 0.7, 0.55, 0.4)
_UNLIKELY_KEPT = 0.1


class Examples(NamedTuple):
    table: np.ndarray
    same: np.ndarray
    weights: np.ndarray


class Case:
    """A sample with its pairs measured. `bugs` numbers each row's bug, or is -1 if nobody judged it."""

    def __init__(self, sample: Sample, extract: Callable[[Document], Features]) -> None:
        self.program, self.kind = sample.program, sample.kind
        self.families = {each.document.id: each.family for each in sample.arrivals if each.family}
        vectors = vectors_of([extract(each.document) for each in sample.arrivals])
        numbers = {family: at for at, family in enumerate(sorted(set(self.families.values())))}
        self.bugs = np.array([numbers.get(self.families.get(name, ""), -1) for name in vectors.ids])
        pairs = Pairs(vectors)
        self.profiles, self.first, self.second = Profiles(vectors), pairs.first, pairs.second
        parts = [(table.astype(np.float16), *pair_facts(overlap)) for overlap, table in pairs.tables()]
        self.table, *facts = map(np.concatenate, zip(*parts, strict=True))
        self.facts = PairFacts(*facts)

    def graph(self, network: Network) -> Graph:
        chances = network.probabilities(self.table.astype(np.float32))
        return Graph(self.profiles, self.first, self.second, chances, self.facts)

    def pair_examples(self) -> Examples:
        return Examples(self.table, *_labelled(self.bugs[self.first], self.bugs[self.second]))

    def link_examples(self, graph: Graph, rng: np.random.Generator) -> Iterator[Examples]:
        """Most unlikely links are left out, and the others weigh for them."""
        for labels in self._clusterings(graph, rng):
            links, bugs = Links(graph, labels), self._leading_bugs(labels)
            same, weights = _labelled(bugs[links.small], bugs[links.large])
            kept = np.where(links.plausible | same, 1, _UNLIKELY_KEPT)
            chosen = (weights > 0) & (rng.random(len(kept)) < kept)
            if chosen.any():
                weights *= np.sqrt(links.sizes[links.small]) / kept
                yield Examples(links.table(chosen), same[chosen], weights[chosen])

    def _clusterings(self, graph: Graph, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Labels as they are while clusters merge, with members taken out, and after some verdicts."""
        count = graph.count
        clusters = starting_clusters(graph, [[row] for row in range(count)], [False] * count, ())
        labels = np.arange(count)
        for least in (*SURE_ROUNDS, *_ROUNDS):
            links = Links(graph, labels)
            clusters = merge(clusters, links, links.average, least)
            labels = labels_of(clusters, count)
            if least < _ROUNDS[0] or least == SURE_ROUNDS[-1]:
                yield labels
            if least == _ROUNDS[-2]:
                accompanied = np.flatnonzero(np.bincount(labels)[labels] > 1)
                yield from (changed for _, changed in list(taken_out(labels, accompanied))[:2])
                decided = (self.bugs >= 0) & (rng.random(count) < 0.6)
                yield np.unique(np.where(decided, count + self.bugs, labels), return_inverse=True)[1]

    def _leading_bugs(self, labels: np.ndarray) -> np.ndarray:
        leading = np.full(labels.max() + 1, -1)
        judged = self.bugs >= 0
        counts = Counter(zip(labels[judged].tolist(), self.bugs[judged].tolist(), strict=True))
        for (label, bug), _ in reversed(counts.most_common()):
            leading[label] = bug
        return leading


def _labelled(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    judged = (ours >= 0).astype(int) + (theirs >= 0)
    return (ours == theirs) & (judged == 2), np.array([0, UNJUDGED_WEIGHT, 1])[judged]
