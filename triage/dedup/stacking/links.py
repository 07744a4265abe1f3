"""What the link model reads about two clusters."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.sparse import dense_dots, dots, heaviest, highest, ranks, rows_of
from triage.dedup.weighting import TINY

_PLAUSIBLE = 0.05
_SUMMED_TERMS = 200


class Links:
    """The pairs of clusters that have an edge between them. `labels` gives each report's cluster, or -1."""

    def __init__(self, graph: Graph, labels: np.ndarray) -> None:
        self._graph, self.labels = graph, labels
        self.sizes = np.bincount(labels[labels >= 0])
        ours, theirs = labels[graph.first], labels[graph.second]
        self._edges = np.flatnonzero((ours != theirs) & (ours >= 0) & (theirs >= 0))
        keys = (np.minimum(ours, theirs) * len(self.sizes) + np.maximum(ours, theirs))[self._edges]
        keys, self._link_of = np.unique(keys, return_inverse=True)
        low, high = np.divmod(keys, len(self.sizes))
        self.small, self.large = np.where(self.sizes[low] < self.sizes[high], [low, high], [high, low])
        self.about_code = self._total(graph.facts.about_code) > 0
        self.identical = self._total(graph.facts.identical) > 0
        self.same_place = (self._total(graph.facts.same_place) > 0) | self.identical
        self._counts = np.bincount(self._link_of)
        # A report has edges to its nearest only, so most pairs between two large clusters are never scored.
        expected = np.maximum(self._counts, self.sizes[self.small] * np.minimum(self.sizes[self.large], 8))
        self.average = self._total(graph.chances) / expected
        self.best = highest(self._link_of, graph.chances[self._edges], len(keys))
        self.plausible = self.best > _PLAUSIBLE

    def table(self, chosen: np.ndarray) -> np.ndarray:
        """A row for each link that `chosen` marks."""
        graph = self._graph
        sides = np.stack([self.small[chosen], self.large[chosen]])
        sizes = self.sizes[sides]
        rows = np.flatnonzero(self.labels >= 0)
        members = csr_array(
            (np.ones(len(rows), np.float32), (self.labels[rows], rows)), shape=(len(self.sizes), graph.count)
        )
        columns = [column[chosen] for column in self._from_edges()]
        columns += [*np.log(sizes), *(sizes == 1), np.full(sides.shape[1], graph.repeated)]
        for profile in (*graph.profiles.sparse, graph.neighbours, *graph.profiles.dense):
            columns += _agreement(members @ profile, sides, sizes)
        authors = members @ graph.profiles.authors
        shared_authors = dots(authors.sign(), authors.sign(), *sides)
        columns += [shared_authors / sizes[0], np.log1p(shared_authors)]
        return np.array(columns, np.float32).T

    def _total(self, per_edge: np.ndarray) -> np.ndarray:
        return np.bincount(self._link_of, per_edge[self._edges], len(self.small))

    def _from_edges(self) -> list[np.ndarray]:
        graph, sides = self._graph, np.stack([self.small, self.large])
        total, pairs = self._total(graph.chances), self.sizes[sides].prod(axis=0)
        chances = [self.average, self.best, total / self._counts, total / pairs]
        chances += [*self._cohesion()[sides], *self._rivals(sides)]
        return [
            *chances,
            *map(log_odds, chances),
            self._total(log_odds(graph.chances)) / self._counts,
            self._counts / pairs,
            np.log(self._counts),
            *(self._total(fact) / self._counts for fact in graph.facts),
            *np.log1p(ranks(sides.ravel(), np.tile(self.average, 2))).reshape(2, -1),
            *np.log1p(np.bincount(sides.ravel(), np.tile(self.average, 2))[sides] - self.average),
        ]

    def _cohesion(self) -> np.ndarray:
        """The mean probability of the edges inside each cluster."""
        ours, count = self.labels[self._graph.first], len(self.sizes)
        inside = (ours == self.labels[self._graph.second]) & (ours >= 0)
        totals = np.bincount(ours[inside], self._graph.chances[inside], count)
        return (totals + 0.9) / (np.bincount(ours[inside], minlength=count) + 1)

    def _rivals(self, sides: np.ndarray) -> np.ndarray:
        """For each side, its best link but this one, and the same among clusters of three or more."""
        owners, values, count = sides.ravel(), np.tile(self.average, 2), len(self.sizes)
        found = []
        for scores in (values, values * (self.sizes[sides[::-1].ravel()] > 2)):
            top = highest(owners, scores, count)[owners]
            runner_up = highest(owners, scores * (ranks(owners, scores) > 0), count)[owners]
            found.append(np.where(scores < top, top, runner_up).reshape(2, -1))
        return np.concatenate(found)


def log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(np.clip(chances, 1e-4, 0.999))


def _agreement(sums: csr_array | np.ndarray, sides: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """The cosine of two clusters' sums, the mean cosine of their members, and that within each."""
    if isinstance(sums, np.ndarray):
        squares, across = (sums**2).sum(axis=1)[sides], dense_dots(sums, *sides)
    else:
        squares = np.bincount(rows_of(sums), sums.data**2, sums.shape[0])[sides]
        sums = heaviest(sums, _SUMMED_TERMS)
        sums.sort_indices()
        across = dots(sums, sums, *sides)
    mean = across / sizes.prod(axis=0)
    within = np.maximum(0, squares - sizes) / np.maximum(1, sizes * (sizes - 1))
    cosine = across / (np.sqrt(squares.prod(axis=0)) + TINY)
    return [cosine, mean, *within, *((sizes > 1) * (mean + 0.05) / (within + 0.05))]
