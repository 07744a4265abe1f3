"""An inverted index in a few sorted arrays: which reports hold a term, and how heavily."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import numpy as np

_PENDING_LIMIT = 8192
"""So many reports make a full segment. Only loading an index adds them with no search between."""
_SEGMENT_LIMIT = 2_000_000
_ROW_MASK = (1 << 24) - 1


class Postings:
    """Each posting is one 64-bit number: term, row, weight. Segments never show in a score."""

    def __init__(self) -> None:
        self._segments: list[np.ndarray] = []
        self._pending: list[np.ndarray] = []
        self._sorting: list[Thread] = []

    def add(self, row: int, terms: np.ndarray, weights: np.ndarray) -> None:
        self._pending.append(terms.astype(np.uint64) << 32 | np.uint64(row << 8) | weights)
        if len(self._pending) >= _PENDING_LIMIT:
            self._segments.append(np.concatenate(self._pending))
            self._pending = []
            # Sorting is a fifth of loading, and NumPy does it on another core.
            self._sorting.append(Thread(target=self._segments[-1].sort))
            self._sorting[-1].start()

    def remove(self, row: int, terms: np.ndarray) -> None:
        self._flush()
        starts = terms.astype(np.uint64) << 32 | np.uint64(row << 8)
        for number, segment in enumerate(self._segments):
            first = segment.searchsorted(starts)
            held = first[segment.searchsorted(starts | 255, "right") > first]
            if len(held):
                self._segments[number] = np.delete(segment, held)

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Forget what is added inside the block. Segments are only ever replaced, so none need be copied."""
        self._flush()
        segments = list(self._segments)
        try:
            yield
        finally:
            self._segments, self._pending = segments, []

    def scores(self, terms: np.ndarray, weights: np.ndarray, *, rows: int, budget: int | None) -> np.ndarray:
        """Each row's dot product with the query, from the most telling terms that fit the budget."""
        self._flush()
        starts = terms.astype(np.uint64) << 32
        spans = [
            (s, s.searchsorted(starts), s.searchsorted(starts | 0xFFFFFFFF, "right")) for s in self._segments
        ]
        lengths = sum((last - first for _, first, last in spans), np.zeros(len(terms), np.int64))
        chosen = np.flatnonzero(lengths)
        if budget is not None and lengths.sum() > budget:
            chosen = chosen[np.argsort(lengths[chosen] / weights[chosen], kind="stable")]
            chosen = chosen[: max(1, int(np.cumsum(lengths[chosen]).searchsorted(budget)))]
        if not len(chosen):
            return np.zeros(rows)
        found, factors = [], []
        for segment, first, last in spans:
            counts = (last - first)[chosen]
            offsets = np.repeat(first[chosen] - np.cumsum(counts) + counts, counts)
            found.append(segment[offsets + np.arange(len(offsets))])
            factors.append(np.repeat(weights[chosen], counts))
        postings = np.concatenate(found).view(np.int64)
        return np.bincount(postings >> 8 & _ROW_MASK, (postings & 255) * np.concatenate(factors), rows)

    def _flush(self) -> None:
        """Sorts new postings into a segment, and merges it with neighbours that are not much larger."""
        while self._sorting:
            self._sorting.pop().join()
        if not self._pending:
            return
        fresh = np.sort(np.concatenate(self._pending))
        self._pending = []
        while self._segments and len(self._segments[-1]) <= min(3 * len(fresh), _SEGMENT_LIMIT):
            fresh = np.sort(np.concatenate([self._segments.pop(), fresh]), kind="stable")
        self._segments.append(fresh)
