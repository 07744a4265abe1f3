"""Writes the lexicon: the semantic extra's vector of each word that many programs use, made shorter."""

import argparse
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from triage.common.errors import TriageError
from triage.dedup import lexicon, semantic
from triage.dedup.features import CHANNEL_SHIFT, HASH_MASK, Channel
from triage.dedup.text import stems
from triage.dedup.training.corpus import Arrival, read_training_streams
from triage.dedup.types import Document

_WORD = re.compile(r"\b[a-z]{2,20}\b")
_MIN_PROGRAMS = 3
_DIMENSIONS = 128
_LEVELS = 15
"""Coarse numbers compress well, and hardly change a cosine."""


def common_words(programs: Iterable[list[Arrival]]) -> dict[int, str]:
    """Each stem's term and its commonest spelling, the commonest first."""
    counts: Counter[str] = Counter()
    spread: Counter[str] = Counter()
    for arrivals in programs:
        text = " ".join(f"{each.document.title} {each.document.body}" for each in arrivals)
        words = _WORD.findall(text.lower())
        counts.update(words)
        spread.update(set(words))
    found: dict[int, str] = {}
    for word, _ in counts.most_common():
        for stem in stems(word) if spread[word] >= _MIN_PROGRAMS else ():
            found.setdefault(Channel.WORDS << CHANNEL_SHIFT | zlib.crc32(stem.encode()) & HASH_MASK, word)
    return found


def shortened(vectors: np.ndarray) -> np.ndarray:
    """Without what all words share, along the directions in which they differ most."""
    centred = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    centred -= centred.mean(axis=0)
    short = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:_DIMENSIONS].T
    return np.rint(short / np.abs(short).max(axis=1, keepdims=True) * _LEVELS).astype(np.int8)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m triage.dedup.training.lexicon", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--output", type=Path, default=lexicon.PATH)
    options = parser.parse_args(argv)
    try:
        kinds = [read_training_streams(options.corpus, kind) for kind in ("contests", "web")]
        embedder = semantic.load(options.model)
    except TriageError as error:
        sys.exit(str(error))
    words = common_words(arrivals for kind in kinds for arrivals in kind.values())
    of_titles = [np.split(embedder.embed(Document("", word)), 2)[0] for word in words.values()]
    terms, vectors = np.array(list(words), np.uint32), shortened(np.array(of_titles, np.float32))
    np.savez_compressed(options.output, allow_pickle=False, terms=terms, vectors=vectors)
    print(f"Wrote {len(terms)} words to {options.output}.")


if __name__ == "__main__":
    main(sys.argv[1:])
