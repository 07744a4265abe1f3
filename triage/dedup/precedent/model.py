"""What training fits: how much each word says about the kind of a claim, and when to offer a verdict."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from triage.dedup.words import shipped_words

PATH = Path(__file__).parents[1] / "data" / "precedent.npz"


class Model(NamedTuple):
    word_weights: np.ndarray
    """By `rows_of`."""
    bar: float
    """The share of the vote that a verdict needs to be offered."""


def rows_of(stems: Iterable[str]) -> np.ndarray:
    """Common words have a row each. The others share some thousands."""
    return shipped_words().rows(np.array([crc32(stem.encode()) for stem in stems], np.uint32))


@cache
def shipped() -> Model:
    with np.load(PATH, allow_pickle=False) as arrays:
        return Model(arrays["word_weights"], float(arrays["bar"]))
