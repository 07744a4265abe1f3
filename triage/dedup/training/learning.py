"""From reports to the terms that are common everywhere, and from examples to cross-validated networks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import brier_score_loss

from triage.dedup.features import CHANNEL_SHIFT, Channel, Features
from triage.dedup.model import Network, combined, overlapping, rivalry
from triage.dedup.signals import DETAIL_COLUMNS
from triage.dedup.training.episodes import Example
from triage.dedup.training.fit import Lists, Recipe, average, fit, widened
from triage.dedup.weighting import RAREST_SHARE, Background

Programs = Sequence[Sequence[Features]]
_MIN_PROGRAMS = 3
_NEVER_DISCOUNTED = (Channel.WEAKNESSES, Channel.WEAKNESS_KIN, Channel.ASSET, Channel.METHODS, Channel.GIST)

FOLDS = 3
RANKER = Recipe(units=32, epochs=10, listwise=2.0, dropout=0.25, decay=1.2)
CORE_RANKER = Recipe(units=16, epochs=10, listwise=2.0, dropout=0.03, decay=0.3)
CORE_SHARE = 0.4
CALIBRATOR = Recipe(units=12, epochs=20, listwise=1.0, decay=0.0, rate=0.01)
DETECTOR = Recipe(units=16, epochs=25, decay=0.1, rate=0.006)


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


class Weights(NamedTuple):
    """How much one kind of example counts for each network."""

    ranker: float
    calibrator: float
    detector: float


# Generated duplicates teach what a duplicate looks like, and must not teach how common duplicates are.
WEIGHTS = {
    "contests": Weights(1.0, 1.0, 0.5),
    "unreviewed": Weights(0.6, 0.3, 0.3),
    "thinned": Weights(1.0, 0.3, 0.3),
    "web": Weights(0.7, 1.5, 1.0),
    "retold": Weights(0.4, 0.1, 1.0),
    "invented": Weights(0.8, 0.3, 1.0),
    "copy": Weights(0.3, 0.0, 10.0),
    "look-alike": Weights(0.7, 0.5, 1.0),
}


def learn(
    examples: Sequence[Example], rng: np.random.Generator, repeats: int = 1
) -> tuple[tuple[Network, ...], list[np.ndarray]]:
    """The networks, and each example's probabilities from those that held its program out."""
    for_ranker, for_calibrator, for_detector = np.array([WEIGHTS[e.kind] for e in examples]).T
    folds, right = _folds(examples), [example.right for example in examples]
    lists = Lists.of([example.inputs.table for example in examples], right, for_ranker)
    ranker, ranked = _ranker(lists, folds, rng, repeats)

    rivals = [rivalry(row[: len(e.right)], e.inputs) for row, e in zip(ranked, examples, strict=True)]
    lists = Lists.of(rivals, right, for_calibrator)
    calibrator = average([fit(lists, np.arange(len(examples)), CALIBRATOR, rng) for _ in range(repeats)])

    lists = Lists.of([example.inputs.copying for example in examples], right, for_detector)
    # Whether a real duplicate was copied is unknown, so the detector learns nothing from those.
    lists.real[lists.real] = np.concatenate(
        [overlapping(e.inputs) & (~e.right | (e.kind == "copy")) for e in examples]
    )
    detector, copied = _cross_fit(lists, folds, DETECTOR, rng, repeats)
    chances = [
        combined(calibrator.logits(table), row[: len(table)], example.inputs)
        for table, row, example in zip(rivals, copied, examples, strict=True)
    ]
    return (ranker, calibrator, detector), chances


def _ranker(
    lists: Lists, folds: np.ndarray, rng: np.random.Generator, repeats: int
) -> tuple[Network, np.ndarray]:
    """One network reads every signal. Another reads only the core, and carries over better."""
    full, by_full = _cross_fit(lists, folds, RANKER, rng, repeats)
    narrow = replace(lists, tables=lists.tables[..., :-DETAIL_COLUMNS].copy())
    core, by_core = _cross_fit(narrow, folds, CORE_RANKER, rng, repeats)
    return (
        average([full, widened(core, len(full.linear))], [1 - CORE_SHARE, CORE_SHARE]),
        (1 - CORE_SHARE) * by_full + CORE_SHARE * by_core,
    )


def _cross_fit(
    lists: Lists, folds: np.ndarray, recipe: Recipe, rng: np.random.Generator, repeats: int
) -> tuple[Network, np.ndarray]:
    """The average of all folds' networks, and each list's logits from the networks that held it out."""
    logits, networks = np.zeros(lists.right.shape, np.float32), []
    for fold in range(FOLDS):
        chosen = np.flatnonzero((folds != fold) & lists.real.any(axis=1))
        networks.append(average([fit(lists, chosen, recipe, rng) for _ in range(repeats)]))
        logits[folds == fold] = networks[-1].logits(lists.tables[folds == fold])
    return average(networks), logits


def _folds(examples: Sequence[Example]) -> np.ndarray:
    """Programs come in order of kind, so each fold gets its share of each."""
    programs = {program: number for number, program in enumerate(dict.fromkeys(e.program for e in examples))}
    return np.array([programs[example.program] % FOLDS for example in examples])


def figures(
    examples: Sequence[Example], chances: Sequence[np.ndarray], threshold: float
) -> dict[str, dict[str, float]]:
    found = {}
    for kind in WEIGHTS:
        rows, claimed = [], []
        for example, chance in zip(examples, chances, strict=True):
            if example.kind == kind:
                final = example.facts.overrule(chance)
                order = np.lexsort((-chance, -final))
                claimed.append(final[order[0]])
                linked = final[order[0]] >= threshold and not example.facts.barred[order[0]]
                rows.append(
                    (example.duplicate, example.right[order[0]], example.right[order[:5]].any(), linked)
                )
        duplicate, first, five, link = np.array(rows, bool).reshape(-1, 4).T
        shares = {
            "recall@1": (first, duplicate),
            "recall@5": (five, duplicate),
            "link_precision": (first, link),
            "link_coverage": (first & link, duplicate),
            "buried_originals": (link, ~duplicate),
        }
        found[kind] = {
            name: round(float(part[whole].mean()), 4) for name, (part, whole) in shares.items() if whole.any()
        }
        if rows:
            found[kind]["brier"] = round(brier_score_loss(first, claimed, pos_label=True), 4)
    return found
