"""What a report claims, in a few hundred bytes that depend on nothing else on file."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from triage.dedup.text import split, stems
from triage.dedup.types import Document
from triage.dedup.words import shipped_words

VERSION = 1
"""Claims of another version cannot be compared with these, and must be made again."""
_WIDTH, _WORDS, _READ = 128, 200, 8_000


def claim_of(title: str, body: str) -> bytes:
    parts = split(Document("", title, body[:_READ]))
    words = shipped_words()
    total = np.zeros(_WIDTH)
    for text in (parts.title, parts.prose):
        terms = np.array([crc32(stem.encode()) for stem in set(stems(text)[:_WORDS])], np.uint32)
        total += _unit(words.vectors[words.rows(terms)].sum(axis=0))
    return np.rint(127 * total / (np.abs(total).max() + 1e-9)).astype(np.int8).tobytes()


def likeness(ours: Sequence[bytes], theirs: Sequence[bytes]) -> np.ndarray:
    """How like ours, taken together, each of theirs is."""
    return _vectors(theirs) @ _unit(_vectors(ours).sum(axis=0))


def _vectors(claims: Sequence[bytes]) -> np.ndarray:
    return _unit(np.frombuffer(b"".join(claims), np.int8).reshape(-1, _WIDTH).astype(np.float32))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
