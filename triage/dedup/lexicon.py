"""Knows that "bill" is near "invoice", with no model to run: a table of one short vector per word."""

from functools import cache
from pathlib import Path

import numpy as np

from triage.dedup.features import Channel
from triage.dedup.overlap import Overlap
from triage.dedup.weighting import TINY, cells

PATH = Path(__file__).parent / "data" / "lexicon.npz"
_TABLE_BITS = 20
_SPARE = 8192
_REPORT_WORDS, _MEMBER_WORDS = 30, 1500
"""Only the heaviest words are read: this many of the report's, and of all the members' together."""
_UNRELATED = 0.25
"""Words whose cosine is under this have nothing to do with each other."""
_SHARED_VOCABULARY = 0.8


class Lexicon:
    """`terms` are of the channel of words.

    An unknown word is often the name that tells two bugs apart. It gets one of many random vectors, so that
    it is near itself and hardly anything else.
    """

    def __init__(self, terms: np.ndarray, vectors: np.ndarray) -> None:
        self._terms = terms
        spare = np.random.RandomState(0).randint(2, size=(_SPARE, vectors.shape[1]), dtype=np.int8) * 2 - 1
        self.vectors = _unit(np.vstack([vectors, spare]).astype(np.float32))
        self._rows = np.zeros(1 << _TABLE_BITS, np.uint16)
        # The commonest words come first in the file, and are written last so that they keep their cells.
        self._rows[cells(terms[::-1], _TABLE_BITS)] = np.arange(len(terms))[::-1]

    def rows(self, terms: np.ndarray) -> np.ndarray:
        rows = self._rows.take(cells(terms, _TABLE_BITS))
        return np.where(self._terms.take(rows) == terms, rows, len(self._terms) + terms % _SPARE)


@cache
def shipped() -> Lexicon:
    with np.load(PATH, allow_pickle=False) as arrays:
        return Lexicon(arrays["terms"], arrays["vectors"])


def relatedness(overlap: Overlap) -> np.ndarray:
    """A row per group: several measures of how near its words are to the report's in meaning."""
    lexicon, members = shipped(), len(overlap.members)
    terms, weights = overlap.of_report(Channel.WORDS)
    rows = lexicon.rows(terms)
    kept = _heaviest(weights, _REPORT_WORDS)
    ours, query = lexicon.vectors[rows[kept]], _unit(weights[kept])

    terms, weights, owners = overlap.of_members(Channel.WORDS)
    rows = lexicon.rows(terms)
    weights /= np.sqrt(np.bincount(owners, weights**2, members))[owners] + TINY
    kept = _heaviest(weights, _MEMBER_WORDS)
    words, columns = np.unique(rows[kept], return_inverse=True)
    theirs, held = lexicon.vectors[words], np.zeros((members, len(words)), np.float32)
    held[owners[kept], columns] = weights[kept]

    related = np.maximum(ours @ theirs.T - _UNRELATED, 0) / (1 - _UNRELATED)
    pooled, own = _unit(held @ theirs), _unit(query @ ours)
    common = _SHARED_VOCABULARY * (overlap.total(pooled) / overlap.counts[:, None]).mean(axis=0)
    centred, own_centred = _unit(pooled - common), _unit(own - common)
    by_member = [
        pooled @ own,
        centred @ own_centred,
        held @ (query @ related),
        held**2 @ related.max(axis=0, initial=0),
    ]
    return np.column_stack(
        [
            overlap.best(np.column_stack(by_member)),
            _unit(overlap.total(centred)) @ own_centred,
            _unit(overlap.total(held)) @ (query @ related),
        ]
    )


def _heaviest(weights: np.ndarray, count: int) -> np.ndarray:
    """The places of at most `count` weights, none of them zero."""
    places = np.argpartition(weights, -count)[-count:] if len(weights) > count else np.arange(len(weights))
    return places[weights[places] > 0]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY)
