"""Fits the networks. scikit-learn's have no loss over a list of candidates, which is what ranking needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triage.dedup.model import Network, sigmoid

_BATCH = 64


@dataclass(frozen=True)
class Recipe:
    units: int
    epochs: int
    listwise: float = 0.0
    """The weight of putting a right group first, beside that of judging each group alone."""
    dropout: float = 0.0
    decay: float = 0.05
    rate: float = 0.004


@dataclass(frozen=True)
class Lists:
    """Shortlists padded to one length. `real` is false for the padding."""

    tables: np.ndarray
    right: np.ndarray
    real: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, tables: Sequence[np.ndarray], right: Sequence[np.ndarray], weights: np.ndarray) -> "Lists":
        sizes = np.array([len(table) for table in tables])
        real = np.arange(sizes.max()) < sizes[:, None]
        padded, marks = (
            np.zeros((*real.shape, tables[0].shape[1]), np.float32),
            np.zeros(real.shape, np.float32),
        )
        padded[real], marks[real] = np.concatenate(tables), np.concatenate(right)
        return cls(padded, marks, real, weights.astype(np.float32))


def fit(lists: Lists, chosen: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> Network:
    """AdamW on the `chosen` lists, each drawn as often as its weight says."""
    sample = rng.choice(chosen, 2000)
    rows = lists.tables[sample][lists.real[sample]]
    mean, scale = rows.mean(axis=0), 1 / (rows.std(axis=0) + 0.05)
    starts = [
        rng.normal(0, len(mean) ** -0.5, (len(mean), recipe.units)),
        np.zeros(recipe.units),
        rng.normal(0, 0.1, recipe.units),
        np.zeros(len(mean)),
        np.array([-3.0]),
    ]
    network = Network(*(array.astype(np.float32) for array in starts))
    first, second = ([np.zeros_like(array) for array in network] for _ in range(2))
    steps = max(200, recipe.epochs * len(chosen) // _BATCH)
    batches = rng.choice(chosen, (steps, _BATCH), p=_shares(lists.weights[chosen]))
    for step, batch in enumerate(batches, 1):
        tables = lists.tables[batch]
        tables -= mean
        tables *= scale * _kept(rng, (_BATCH, 1, len(mean)), recipe.dropout * min(1, 4 * (1 - step / steps)))
        gradients = _gradients(network, tables, lists.right[batch], lists.real[batch], recipe.listwise)
        rate = recipe.rate * min(step / 30, 1 - step / steps)
        for array, gradient, momentum, energy in zip(network, gradients, first, second, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            decay = recipe.decay * array if array.size > recipe.units else 0
            array -= rate * (momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-6) + decay)
    hidden, linear = network.hidden * scale[:, None], network.linear * scale
    return Network(
        hidden, network.hidden_bias - mean @ hidden, network.output, linear, network.bias - mean @ linear
    )


def average(networks: Sequence[Network], shares: Sequence[float] | None = None) -> Network:
    parts = np.array(shares or [1 / len(networks)] * len(networks), np.float32)
    return Network(
        np.hstack([network.hidden for network in networks]),
        np.hstack([network.hidden_bias for network in networks]),
        np.hstack([part * network.output for part, network in zip(parts, networks, strict=True)]),
        parts @ np.array([network.linear for network in networks]),
        parts @ np.array([network.bias for network in networks]),
    )


def widened(network: Network, columns: int) -> Network:
    """The same network for a table of `columns`, of which it reads only the first."""
    extra = (0, columns - len(network.linear))
    return network._replace(
        hidden=np.pad(network.hidden, (extra, (0, 0))), linear=np.pad(network.linear, extra)
    )


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights.astype(np.float64) / weights.sum(dtype=np.float64)


def _kept(rng: np.random.Generator, shape: tuple[int, ...], dropout: float) -> np.ndarray:
    return (rng.random(shape, np.float32) >= dropout) / np.float32(1 - dropout)


def _gradients(
    network: Network, tables: np.ndarray, right: np.ndarray, real: np.ndarray, listwise: float
) -> Network:
    rows = tables.reshape(-1, tables.shape[-1])
    active = np.maximum(rows @ network.hidden + network.hidden_bias, 0)
    logits = (active @ network.output + rows @ network.linear + network.bias).reshape(right.shape)
    odds = np.exp(np.clip(logits, -30, 30)) * real
    on_right = (odds * right).sum(axis=1, keepdims=True)
    ranking = (odds / odds.sum(axis=1, keepdims=True) - odds * right / (on_right + 1e-20)) * (on_right > 0)
    errors = (
        (((sigmoid(logits) - right) * real + listwise * ranking) / len(tables)).astype(np.float32).ravel()
    )
    back = np.outer(errors, network.output) * (active > 0)
    return Network(rows.T @ back, back.sum(axis=0), errors @ active, errors @ rows, errors.sum(keepdims=True))
