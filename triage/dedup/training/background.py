"""Counts the terms that are common in reports everywhere."""

from collections.abc import Sequence

import numpy as np

from triage.dedup.features import CHANNEL_SHIFT, Channel, Features
from triage.dedup.weighting import RAREST_SHARE, Background

Programs = Sequence[Sequence[Features]]
_MIN_PROGRAMS = 3
_NEVER_DISCOUNTED = (Channel.WEAKNESSES, Channel.WEAKNESS_KIN, Channel.ASSET, Channel.METHODS, Channel.GIST)


def background_of(*kinds: Programs) -> Background:
    """A term's share is its highest in any kind of program."""
    terms, shares = map(np.concatenate, zip(*map(_shares, kinds), strict=True))
    order = np.argsort(-shares, kind="stable")
    terms, first = np.unique(terms[order], return_index=True)
    return Background(terms, shares[order][first].astype(np.float16))


def _shares(programs: Programs) -> tuple[np.ndarray, np.ndarray]:
    """The program that uses a term most is left out, so that no product's own words count as common."""
    counted = [
        np.unique(np.concatenate([f.terms for f in reports]), return_counts=True) for reports in programs
    ]
    counts = np.concatenate([counts for _, counts in counted])
    terms, which, spread = np.unique(
        np.concatenate([terms for terms, _ in counted]), return_inverse=True, return_counts=True
    )
    most = np.zeros(len(terms), np.int64)
    np.maximum.at(most, which, counts)
    shares = (np.bincount(which, counts) - most) / sum(map(len, programs))
    kept = (
        (shares > RAREST_SHARE)
        & (spread >= _MIN_PROGRAMS)
        & ~np.isin(terms >> CHANNEL_SHIFT, _NEVER_DISCOUNTED)
    )
    return terms[kept], shares[kept]
