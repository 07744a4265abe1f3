"""Fits both networks, each once for every fold of programs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from triage.dedup.stacking.model import Model, Network
from triage.dedup.training.stacking.examples import Case, Examples

FOLDS = 4
KIND_WEIGHTS = defaultdict(lambda: 1, {"contests": 2, "web": 2})
_BATCH = 512
_REPEATS = 2


class Recipe(NamedTuple):
    units: int
    steps: int
    decay: float


PAIRS, LINKS = Recipe(64, 4000, 0.6), Recipe(32, 2000, 0.3)


def learn(cases: Sequence[Case], rng: np.random.Generator) -> list[Model]:
    """A model for each fold. Links are learned from pair probabilities as an unseen program gets them."""
    folded = list(zip(folds_of(cases), cases, strict=True))
    pairs = fit_folds([(fold, pair_examples(case)) for fold, case in folded], PAIRS, rng)
    examples = [(fold, each) for fold, case in folded for each in link_examples(case, pairs[fold], rng)]
    return list(map(Model, pairs, fit_folds(examples, LINKS, rng)))


def combined(models: Sequence[Model]) -> Model:
    return Model(average([each.pairs for each in models]), average([each.links for each in models]))


def folds_of(cases: Sequence[Case]) -> list[int]:
    """Programs are dealt out in turn, so that every fold has some of each kind."""
    programs = list(dict.fromkeys(case.program for case in cases))
    return [programs.index(case.program) % FOLDS for case in cases]


def pair_examples(case: Case) -> Examples:
    """A bug with many reports has very many pairs, which would otherwise be all that is learned."""
    table, same, weights = case.pair_examples()
    sizes = np.bincount(case.bugs + 1)[case.bugs + 1] * (case.bugs >= 0)
    crowding = np.maximum(1, np.minimum(sizes[case.first], sizes[case.second]) / 6)
    return Examples(table, same, weights * KIND_WEIGHTS[case.kind] / np.sqrt(crowding))


def link_examples(case: Case, pairs: Network, rng: np.random.Generator) -> list[Examples]:
    return [
        each._replace(weights=each.weights * KIND_WEIGHTS[case.kind])
        for each in case.link_examples(case.graph(pairs), rng)
    ]


def fit_folds(
    examples: Sequence[tuple[int, Examples]], recipe: Recipe, rng: np.random.Generator
) -> list[Network]:
    """For each fold, a network that has not seen it. Each of `examples` comes with its fold."""
    table, same, weights = map(np.concatenate, zip(*(each for _, each in examples), strict=True))
    folds = np.concatenate([np.full(len(each.same), fold) for fold, each in examples])
    seen = (Examples(table, same, weights * (folds != fold)) for fold in range(FOLDS))
    return [average([fit(each, recipe, rng) for _ in range(_REPEATS)]) for each in seen]


def fit(examples: Examples, recipe: Recipe, rng: np.random.Generator) -> Network:
    """Draws each example as often as its weight says, at a falling rate of learning."""
    table, same, weights = examples
    # Duplicates are rare, so they are drawn more often, and the bias takes that back.
    boosted = weights * np.where(same, 3, 1)
    draws = rng.choice(len(same), recipe.steps * _BATCH, p=boosted / boosted.sum())
    some = table[draws[:20_000]].astype(np.float32)
    mean, scale = some.mean(axis=0), 1 / (some.std(axis=0) + 0.05)
    network = MLPClassifier(
        (recipe.units,),
        alpha=recipe.decay,
        batch_size=_BATCH,
        shuffle=False,
        random_state=rng.integers(2**31),
    )
    for rows in np.array_split(draws, 20):
        network.partial_fit((table[rows] - mean) * scale, same[rows], classes=[False, True])
    hidden = network.coefs_[0] * scale[:, None]
    return Network(
        hidden,
        network.intercepts_[0] - mean @ hidden,
        network.coefs_[1][:, 0],
        network.intercepts_[1] - np.float32(np.log(3)),
    )


def average(networks: Sequence[Network]) -> Network:
    """One network whose log odds are the mean of theirs."""
    hidden, hidden_bias, output, bias = zip(*networks, strict=True)
    return Network(
        np.hstack(hidden), np.hstack(hidden_bias), np.hstack(output) / len(output), np.mean(bias, axis=0)
    )
