"""How near in meaning a report's words are to those of each shortlisted group."""

from functools import cache

import numpy as np

from triage.dedup.features import Channel
from triage.dedup.overlap import Overlap
from triage.dedup.weighting import TINY
from triage.dedup.words import shipped_words

_REPORT_WORDS, _MEMBER_WORDS = 30, 1500
"""Only the heaviest words are read: this many of the report's, and of all the members' together."""
_UNRELATED = 0.25
"""Words whose cosine is under this have nothing to do with each other."""
_SHARED_VOCABULARY = 0.8


@cache
def _vectors() -> np.ndarray:
    return _unit(shipped_words().vectors)


def relatedness(overlap: Overlap) -> np.ndarray:
    """A row per group: several measures of how near its words are to the report's in meaning."""
    vectors, members = _vectors(), len(overlap.members)
    terms, weights = overlap.of_report(Channel.WORDS)
    kept = _heaviest(weights, _REPORT_WORDS)
    ours, query = vectors[shipped_words().rows(terms[kept])], _unit(weights[kept])

    terms, weights, owners = overlap.of_members(Channel.WORDS)
    weights /= np.sqrt(np.bincount(owners, weights**2, members))[owners] + TINY
    kept = _heaviest(weights, _MEMBER_WORDS)
    words, columns = np.unique(shipped_words().rows(terms[kept]), return_inverse=True)
    theirs, held = vectors[words], np.zeros((members, len(words)), np.float32)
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
