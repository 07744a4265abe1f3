"""What a report is about, in a hundred weighted words, and how near that is to a whole group's.

One report is a noisy account of its bug. The sum of a group's gists keeps what its authors agree on, and
is the strongest single signal that the model has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triage.dedup.features import CHANNEL_SHIFT, GIST_TERMS, Channel
from triage.dedup.weighting import TINY, Rarity

_FIRST_TERM = np.uint32(Channel.GIST << CHANNEL_SHIFT)
_SHARED_VOCABULARY = 0.8


class Gists:
    """The gist of each row of the index, padded to one width so that many are read at once."""

    def __init__(self) -> None:
        self.terms = np.zeros((0, GIST_TERMS), np.uint32)
        self.weights = np.zeros((0, GIST_TERMS), np.uint8)

    def put(self, row: int, terms: np.ndarray, weights: np.ndarray) -> None:
        if row >= len(self.terms):
            shape = (row + row // 2 + 64, GIST_TERMS)
            self.terms, self.weights = np.resize(self.terms, shape), np.resize(self.weights, shape)
        start = terms.searchsorted(_FIRST_TERM)
        count = len(terms) - start
        self.terms[row, :count], self.terms[row, count:] = terms[start:], _FIRST_TERM
        self.weights[row, :count], self.weights[row, count:] = weights[start:], 0


class Nearness(NamedTuple):
    """A row per group."""

    closeness: np.ndarray
    """Several measures of how near the report is. The first is its cosine with the group's sum."""
    cohesion: np.ndarray
    """How well the members agree with each other, and by how much the report agrees with them better."""
    kinship: np.ndarray
    """How alike the groups are."""


def nearness(
    terms: np.ndarray, weights: np.ndarray, groups: Sequence[Sequence[int]], gists: Gists, rarity: Rarity
) -> Nearness:
    """`terms` and `weights` are the report's. Each group is given as rows of `gists`."""
    start = terms.searchsorted(_FIRST_TERM)
    rows, counts = np.concatenate(groups), np.array([len(group) for group in groups], np.float32)
    words, columns = np.unique(np.append(terms[start:], gists.terms[rows]), return_inverse=True)
    ours, theirs = columns[: len(terms) - start], columns[len(terms) - start :].reshape(len(rows), -1)
    telling = rarity.of(words)
    query = np.zeros(len(words), np.float32)
    query[ours] = _unit(weights[start:] * telling[ours])
    members = _unit(gists.weights[rows] * telling[theirs])
    group_of = np.repeat(np.arange(len(groups)), counts.astype(int))
    cells = group_of[:, None] * len(words) + theirs
    sums = np.bincount(cells.ravel(), members.ravel(), len(groups) * len(words))
    means = sums.astype(np.float32).reshape(len(groups), -1) / counts[:, None]

    centres, common = _unit(means), _SHARED_VOCABULARY * means.mean(axis=0)
    central, mean = centres @ query, means @ query
    dots = (members * query[theirs]).sum(axis=1)
    closeness = [
        central,
        np.sqrt(central),
        mean,
        np.maximum.reduceat(dots, np.flatnonzero(np.diff(group_of, prepend=-1))),
        _unit(means - common) @ _unit(query - common),
        _unit(means * telling**2) @ _unit(query * telling**2),
        centres**2 @ (query > 0),
    ]
    agreement = (counts > 1) * (counts * (means**2).sum(axis=1) - 1) / np.maximum(counts - 1, 1)
    return Nearness(
        np.column_stack(closeness),
        np.column_stack([agreement, (counts > 1) * (mean - agreement)]),
        centres @ centres.T * (1 - np.eye(len(groups), dtype=np.float32)),
    )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + TINY)
