"""From examples to networks, with the cross-validated figures that come of it."""

from collections.abc import Sequence

import numpy as np

from triage.dedup.model import Network, rivalry, sigmoid
from triage.dedup.training.fit import Lists, Recipe, average, fit
from triage.dedup.training.replay import Example

FOLDS = 3
RANKER = Recipe(units=32, epochs=8, listwise=1.0, dropout=0.15)
CALIBRATOR = Recipe(units=8, epochs=6, decay=0.0, rate=0.01)
WEIGHTS = {
    "contests": 1.0,
    "unreviewed": 0.6,
    "thinned": 1.0,
    "web": 0.7,
    "retold": 0.4,
    "invented": 0.8,
    "copy": 0.7,
    "look-alike": 0.7,
}


def learn(
    examples: Sequence[Example], rng: np.random.Generator, rankers: int = 1
) -> tuple[tuple[Network, Network], list[np.ndarray]]:
    """The ranker and calibrator, and each example's probabilities from rankers that never saw its program."""
    weights = np.array([WEIGHTS[example.kind] for example in examples])
    right = [example.right for example in examples]
    lists = Lists.of([example.table for example in examples], right, weights)
    folds = _folds(examples)
    logits = np.zeros(lists.right.shape, np.float32)
    networks = []
    for fold in range(FOLDS):
        networks.append(
            average([fit(lists, np.flatnonzero(folds != fold), RANKER, rng) for _ in range(rankers)])
        )
        logits[folds == fold] = networks[-1].logits(lists.tables[folds == fold])
    tables = [
        rivalry(row[: len(e.right)], e.table, e.kinship) for row, e in zip(logits, examples, strict=True)
    ]
    calibrator = fit(Lists.of(tables, right, weights), np.arange(len(examples)), CALIBRATOR, rng)
    return (average(networks), calibrator), [sigmoid(calibrator.logits(table)) for table in tables]


def _folds(examples: Sequence[Example]) -> np.ndarray:
    """Programs come in order of kind, so each fold gets its share of each."""
    programs = {program: number for number, program in enumerate(dict.fromkeys(e.program for e in examples))}
    return np.array([programs[example.program] % FOLDS for example in examples])


def figures(
    examples: Sequence[Example], chances: Sequence[np.ndarray], threshold: float
) -> dict[str, dict[str, float]]:
    found = {}
    for kind in WEIGHTS:
        rows = []
        for example, chance in zip(examples, chances, strict=True):
            if example.kind == kind:
                order = np.argsort(-chance * np.where(example.barred, 0.85, 1))
                linked = chance[order[0]] >= threshold and not example.barred[order[0]]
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
    return found
