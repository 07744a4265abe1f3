"""Writes the word vectors: what the semantic extra's model makes of each common word alone."""

import argparse
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from triage.common.errors import TriageError
from triage.dedup import semantic
from triage.dedup.features import HASH_MASK
from triage.dedup.text import split, stems
from triage.dedup.training.corpus import Arrival, read_training_streams
from triage.dedup.types import Document
from triage.dedup.words import PATH, Words

_MIN_PROGRAMS = 3
_EVERYDAY_TOKENS = 14_000
_SKIPPED, _DIMENSIONS = 3, 128
"""The first principal components tell kinds of word apart, such as names from verbs, and not meanings."""
_LEVELS = 31


def common_words(programs: Iterable[Sequence[Arrival]]) -> list[str]:
    """Those of several programs, the commonest first. So no product's or person's own words are shipped."""
    reports: Counter[str] = Counter()
    spread: Counter[str] = Counter()
    for arrivals in programs:
        texts = (f"{each.document.title} {split(each.document).prose}".lower() for each in arrivals)
        counts = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]{2,20}\b", text)))
        reports.update(counts)
        spread.update(counts.keys())
    return sorted((word for word in reports if spread[word] >= _MIN_PROGRAMS), key=lambda w: (-reports[w], w))


def everyday_words(tokenizer: Path) -> list[str]:
    """The tokenizer lists its words by how common they are in English."""
    numbers = json.loads(tokenizer.read_text(encoding="utf-8"))["model"]["vocab"]
    return [word for word, at in numbers.items() if at < _EVERYDAY_TOKENS and re.fullmatch("[a-z]{3,}", word)]


def vectors_for(words: Sequence[str], embedder: semantic.Embedder) -> Words:
    """The first word with each stem stands for it."""
    by_hash = {
        zlib.crc32(stem.encode()) & HASH_MASK: word for word in reversed(words) for stem in stems(word)
    }
    hashes = sorted(by_hash)
    titles = [np.split(embedder.embed(Document("", by_hash[each])), 2)[0] for each in hashes]
    analysis = PCA(_SKIPPED + _DIMENSIONS, svd_solver="full")
    vectors = analysis.fit_transform(normalize(np.array(titles, np.float32)))[:, _SKIPPED:]
    return Words(
        np.array(hashes, np.uint32), np.rint(vectors / np.abs(vectors).max() * _LEVELS).astype(np.int8)
    )


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m triage.dedup.training.words", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path, help="the sentence model's folder, which holds tokenizer.json")
    options = parser.parse_args(argv)
    try:
        embedder = semantic.load(str(options.model))
        kinds = [read_training_streams(options.corpus, kind) for kind in ("contests", "web")]
    except TriageError as error:
        sys.exit(str(error))
    words = common_words(stream for kind in kinds for stream in kind.values())
    found = vectors_for(words + everyday_words(options.model / "tokenizer.json"), embedder)
    np.savez_compressed(PATH, allow_pickle=False, **found._asdict())
    print(f"Wrote {len(found.hashes):,} words to {PATH}.")


if __name__ == "__main__":
    main(sys.argv[1:])
