"""From examples to networks, with the cross-validated figures that come of it."""

from collections.abc import Sequence

import numpy as np

from triage.dedup.model import Network, combined, overlapping, rivalry
from triage.dedup.training.fit import Lists, Recipe, average, fit
from triage.dedup.training.replay import Example

FOLDS = 3
RANKER = Recipe(units=32, epochs=8, listwise=2.0, dropout=0.15, decay=0.3)
CALIBRATOR = Recipe(units=8, epochs=6, decay=0.0, rate=0.01)
DETECTOR = Recipe(units=16, epochs=25, decay=0.1, rate=0.006)
_COPY_EMPHASIS = 3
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
) -> tuple[tuple[Network, ...], list[np.ndarray]]:
    """The networks, and each example's probabilities from those that held its program out."""
    weights, folds = np.array([WEIGHTS[example.kind] for example in examples]), _folds(examples)
    right = [example.right for example in examples]
    lists = Lists.of([example.inputs.table for example in examples], right, weights)
    ranker, ranked = _cross_fit(lists, folds, RANKER, rng, rankers)

    rivals = [rivalry(row[: len(e.right)], e.inputs.kinship) for row, e in zip(ranked, examples, strict=True)]
    calibrator = fit(Lists.of(rivals, right, weights), np.arange(len(examples)), CALIBRATOR, rng)

    weights = weights * [_COPY_EMPHASIS if example.kind == "copy" else 1 for example in examples]
    lists = Lists.of([example.inputs.copying for example in examples], right, weights)
    lists.real[lists.real] = np.concatenate([overlapping(example.inputs) for example in examples])
    detector, copied = _cross_fit(lists, folds, DETECTOR, rng, rankers)
    chances = [
        combined(calibrator.logits(table), row[: len(table)], example.inputs)
        for table, row, example in zip(rivals, copied, examples, strict=True)
    ]
    return (ranker, calibrator, detector), chances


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
        rows = []
        for example, chance in zip(examples, chances, strict=True):
            if example.kind == kind:
                final = example.facts.overrule(chance)
                order = np.lexsort((-chance, -final))
                linked = final[order[0]] >= threshold and not example.facts.barred()[order[0]]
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
