"""A vector for each common word, so that "receipt" is near "invoice" without the semantic extra."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from triage.dedup.features import HASH_MASK
from triage.dedup.weighting import contains

PATH = Path(__file__).parents[1] / "data" / "stacking-words.npz"


class Words(NamedTuple):
    """`hashes` are sorted, and are those of `Features.terms` without the channel."""

    hashes: np.ndarray
    vectors: np.ndarray

    def sums(self, weights: csr_array, terms: np.ndarray) -> np.ndarray:
        """The weighted sum of each row's known words. `terms` names the columns of `weights`."""
        wanted = terms[weights.indices] & HASH_MASK
        known = contains(self.hashes, wanted)
        columns = np.where(known, self.hashes.searchsorted(wanted), 0)
        shape = (weights.shape[0], len(self.hashes))
        return csr_array((weights.data * known, columns, weights.indptr), shape=shape) @ self.vectors


@cache
def shipped_words() -> Words:
    with np.load(PATH, allow_pickle=False) as arrays:
        return Words(arrays["hashes"], arrays["vectors"].astype(np.float32))
