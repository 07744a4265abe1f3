"""The backlogs to learn from, real and generated, and the tables that the engine's own code makes of them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from triage.dedup.features import Features
from triage.dedup.stacking.backlog import vectors_of
from triage.dedup.stacking.clusters import SURE_ROUNDS, labels_of, merge, starting_clusters, taken_out
from triage.dedup.stacking.graph import Graph, Profiles
from triage.dedup.stacking.links import Links
from triage.dedup.stacking.model import Network
from triage.dedup.stacking.overrules import PairFacts, pair_facts
from triage.dedup.stacking.pairs import Pairs
from triage.dedup.training import invented, variants
from triage.dedup.training.corpus import (
    Arrival,
    Streams,
    is_redacted,
    title_words,
    unjudged_if_redacted,
    without_doubtful_labels,
)
from triage.dedup.types import Document

PRODUCTS = {name: name for name in invented.PRODUCTS} | {
    "campus": "school",
    "telehealth": "clinic",
    "treasury": "bank",
}
"""Each invented product and its trade. Those of one trade have like bugs, and are held out together."""
DRAWS_PER_PRODUCT = 10
_TINY_SIZES = (2, 2, 3, 4, 6, 9, 14, 20, 30)

UNJUDGED_WEIGHT = 0.1
"""A report that nobody judged is seldom a judged bug, and a reviewer would have to untick it."""
_ROUNDS = (0.93, 0.9, 0.8, 0.7, 0.55, 0.4)
_UNLIKELY_KEPT = 0.1


@dataclass(frozen=True)
class Sample:
    """One backlog. Those of one `program` are held out together, and those of one `kind` scored together."""

    program: str
    kind: str
    arrivals: list[Arrival]


def samples_from(contests: Streams, web: Streams, rng: Random) -> list[Sample]:
    names = title_words(web)
    samples = []
    for program, judged in contests.items():
        arrivals = without_doubtful_labels(program, judged)
        samples.append(Sample(program, "contests", arrivals))
        for share in (0.12, 0.25, 0.5):
            part = [each for each in arrivals if rng.random() < share]
            samples.append(Sample(program, "parts of contests", part + _retellings(part, 0.04, rng)))
        samples += _tiny(program, arrivals, 12, rng)
    for program, published in web.items():
        legible = [unjudged_if_redacted(each) for each in published]
        samples.append(Sample(program, "web", legible))
        part = rng.sample(published, min(len(published), 150))
        varied = _varied([each for each in part if not is_redacted(each)], names, rng)
        samples += [Sample(program, "varied web", varied), *_tiny(program, varied, 4, rng)]
    for product, trade in PRODUCTS.items():
        for draw in range(DRAWS_PER_PRODUCT):
            vague = draw % 2 == 1
            arrivals = invented.invent(product, rng, vague=vague)
            if draw % 4 == 0:
                arrivals.append(_stuffed(arrivals, rng))
            samples += [
                Sample(trade, "vague" if vague else "invented", arrivals),
                *_tiny(trade, arrivals, 2, rng),
            ]
    return [sample for sample in samples if len(sample.arrivals) > 1]


def _sources(arrivals: list[Arrival], share: float, rng: Random) -> list[Arrival]:
    return [
        each for each in arrivals if each.family and len(each.document.body) > 200 and rng.random() < share
    ]


def _retellings(arrivals: list[Arrival], share: float, rng: Random) -> list[Arrival]:
    """A few lines on a bug, as in an audit or a tracker."""
    return [
        replace(each, document=variants.summary(each.document, rng))
        for each in _sources(arrivals, share, rng)
    ]


def _varied(arrivals: list[Arrival], names: list[str], rng: Random) -> list[Arrival]:
    """With copies, look-alikes and retellings. Their share differs by program, as that of duplicates does."""
    share, found = rng.choice([0.05, 0.15, 0.4]), {each.document.id: each for each in arrivals}
    extra = _retellings(arrivals, share / 4, rng)
    for each in _sources(arrivals, 0.12, rng):
        extra.append(replace(each, document=variants.edited_copy(each.document, rng)))
    for each in _sources(arrivals, 0.15, rng):
        if alike := variants.look_alike(each.document, names, rng):
            extra.append(replace(each, document=alike, family=alike.id))
    for each in _sources(arrivals, share, rng):
        if halves := variants.halves(each.document, rng):
            found |= {half.id: replace(each, document=half) for half in halves}
    if len(arrivals) > 8 and rng.random() < 0.3:
        extra.append(_stuffed(arrivals, rng))
    return [*found.values(), *extra]


def _stuffed(arrivals: list[Arrival], rng: Random) -> Arrival:
    documents = [each.document for each in rng.sample(arrivals, min(len(arrivals), rng.randint(8, 40)))]
    return Arrival(variants.stuffed(documents, rng), "stuffed", "stuffed")


def _tiny(program: str, arrivals: list[Arrival], count: int, rng: Random) -> Iterator[Sample]:
    """A program's first days. Half begin with all the reports of one bug, or duplicates would be too rare."""
    judged = [each for each in arrivals if each.family]
    for _ in range(count if judged else 0):
        size, chosen = rng.choice(_TINY_SIZES), rng.sample(judged, len(judged))
        if rng.random() < 0.5:
            family = chosen[0].family
            chosen.sort(key=lambda each: each.family != family)
        yield Sample(program, "tiny", chosen[:size])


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
