"""Trains precedent on CORPUS/{contests,web}/train, and prints cross-validated figures."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from triage.common.errors import TriageError
from triage.dedup.precedent import Verdict
from triage.dedup.precedent.claims import packed
from triage.dedup.precedent.model import PATH, Model, rows_of
from triage.dedup.precedent.reading import Reading, read
from triage.dedup.training.precedent.replay import LATE, Outcome, read_outcomes, replay
from triage.dedup.words import shipped_words

_FOLDS = 4
_BARS = (0.88, 0.9, 0.92, 0.94, 0.96)
_PRECISION = 0.91
_KEPT = (1, *(0.3, 0.1) * 4)
"""Shares of a web program's acceptances to keep. Most reports are rejected, but few of those disclosed."""


class Program(NamedTuple):
    kind: str
    bodies: list[Reading]
    verdicts: list[Verdict | None]
    used: np.ndarray
    """By word, how many bodies have it."""
    titled: np.ndarray
    """By word, how many of those have it in their title too."""


def program_of(kind: str, outcomes: Sequence[Outcome]) -> Program:
    bodies = [read("", each.body) for each in outcomes]
    used, titled = np.zeros((2, len(shipped_words().vectors)))
    for outcome, body in zip(outcomes, bodies, strict=True):
        used[rows_of(body.words)] += 1
        titled[rows_of(body.words.keys() & read(outcome.title, "").words)] += 1
    return Program(kind, bodies, [each.verdict for each in outcomes], used, titled)


def word_weights(programs: Sequence[Program]) -> np.ndarray:
    """A word tells a kind of claim if titles pick it out, in many programs, and it is not all over any one.

    That leaves little for a form's wording, which no title has, and for a product's name.
    """
    used, titled = np.array([each.used for each in programs]), np.array([each.titled for each in programs])
    damping = 1 / np.sqrt(np.maximum(used, 1))
    picked = ((titled * damping).sum(axis=0) + 0.15) / ((used * damping).sum(axis=0) + 3)
    spread = (titled > 0).sum(axis=0)
    shares = used / np.array([[len(each.bodies) + 20] for each in programs])
    rare = -np.log(((shares**2).sum(axis=0) + 1e-4) / (shares.sum(axis=0) + 1e-2))
    weights = np.sqrt(picked) * (spread + 0.5) / (spread + 3) * rare
    known = len(shipped_words().hashes)
    weights[known:] = np.median(weights[:known][used[:, :known].any(axis=0)])
    return np.rint(255 * weights / weights.max()).astype(np.uint8)


def held_out(programs: Sequence[Program]) -> Iterator[tuple[str, list[bytes], list[Verdict | None], int]]:
    """Streams with claims made by other programs' weights, and how late their verdicts come."""
    random = Random(1)
    for fold in range(_FOLDS):
        weights = word_weights([each for at, each in enumerate(programs) if at % _FOLDS != fold])
        for program in programs[fold::_FOLDS]:
            claims = [packed(body, weights) for body in program.bodies]
            for share in _KEPT if program.kind == "web" else (1,):
                kept = [None if v and v.accepted and random.random() > share else v for v in program.verdicts]
                yield program.kind, claims, kept, round(LATE * share)


def chosen_bar(programs: Sequence[Program]) -> float:
    """The lowest at which offered rejections are right often enough in both kinds of program."""
    streams = list(held_out(programs))
    for bar in _BARS:
        right: dict[str, list[bool]] = {kind: [] for kind, *_ in streams}
        for kind, claims, verdicts, late in streams:
            for found, verdict in replay(claims, verdicts, late=late, bar=bar):
                if found.offer and not found.offer.accepted:
                    right[kind].append(not verdict.accepted)
        print(
            f"At {bar}:",
            ", ".join(f"{kind} {sum(each)} of {len(each)} right" for kind, each in right.items()),
        )
        if all(sum(each) >= _PRECISION * len(each) for each in right.values()):
            break
    return bar


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m triage.dedup.training.precedent", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=PATH, help="default: in place of the shipped model")
    options = parser.parse_args(argv)
    try:
        programs = [
            program_of(kind, outcomes)
            for kind in ("web", "contests")
            for outcomes in read_outcomes(options.corpus / kind / "train").values()
        ]
    except TriageError as error:
        sys.exit(str(error))
    model = Model(word_weights(programs), chosen_bar(programs))
    np.savez_compressed(options.output, allow_pickle=False, **model._asdict())
    print(f"Wrote {options.output}, with a bar of {model.bar}.")


if __name__ == "__main__":
    main(sys.argv[1:])
