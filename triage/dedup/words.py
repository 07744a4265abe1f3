"""A vector for each common word, so that "receipt" is near "invoice" without the semantic extra."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from triage.dedup.features import HASH_MASK
from triage.dedup.weighting import contains

PATH = Path(__file__).parent / "data" / "words.npz"


class Words(NamedTuple):
    """`hashes` are sorted, and are those of `Features.terms` without the channel."""

    hashes: np.ndarray
    vectors: np.ndarray

    def rows(self, terms: np.ndarray) -> np.ndarray:
        """Each term's row of `vectors`, or -1."""
        wanted = terms & HASH_MASK
        return np.where(contains(self.hashes, wanted), self.hashes.searchsorted(wanted), -1)


@cache
def shipped_words() -> Words:
    with np.load(PATH, allow_pickle=False) as arrays:
        return Words(arrays["hashes"], arrays["vectors"].astype(np.float32))
