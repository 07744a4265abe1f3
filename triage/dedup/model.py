"""The learned part: small networks that rank the shortlisted groups, then say how likely each is."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from triage.dedup.features import FORMAT
from triage.dedup.signals import Inputs, lead
from triage.dedup.weighting import Background

_COPY_MARGIN = 1.0
"""Lifts nine in ten edited copies over the default threshold, in cross-validation."""


class Network(NamedTuple):
    """One hidden layer beside a linear term. Side by side, several of these are again one."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    linear: np.ndarray
    bias: np.ndarray

    def logits(self, table: np.ndarray) -> np.ndarray:
        return (
            np.maximum(table @ self.hidden + self.hidden_bias, 0) @ self.output
            + table @ self.linear
            + self.bias
        )


@dataclass(frozen=True)
class Model:
    """`networks` are the ranker, the calibrator and the copy detector, or none before training."""

    background: Background
    networks: tuple[Network, ...] = ()

    def probabilities(self, inputs: Inputs) -> np.ndarray:
        ranker, calibrator, detector = self.networks
        ranked = calibrator.logits(rivalry(ranker.logits(inputs.table), inputs))
        return combined(ranked, detector.logits(inputs.copying), inputs)

    @property
    def version(self) -> str:
        """The format of its features, and a digest of its weights."""
        weights = b"".join(array.tobytes() for network in self.networks for array in network)
        return f"{FORMAT}.{hashlib.sha256(weights).hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        arrays = {
            "version": np.array(self.version),
            "terms": self.background.terms,
            "shares": self.background.shares,
        }
        for number, network in enumerate(self.networks):
            arrays |= {f"{name}{number}": array for name, array in network._asdict().items()}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            networks = tuple(Network(*(arrays[f"{name}{n}"] for name in Network._fields)) for n in range(3))
            model = cls(Background(arrays["terms"], arrays["shares"]), networks)
            if str(arrays["version"]) != model.version:
                raise ValueError(f"{path} is damaged, or was trained on other features. Train it again.")
        return model


def shipped_path(*, semantic: bool) -> Path:
    return Path(__file__).parent / "data" / ("model-semantic.npz" if semantic else "model.npz")


@cache
def shipped(*, semantic: bool) -> Model:
    return Model.load(shipped_path(semantic=semantic))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30).astype(np.float64)))


def overlapping(inputs: Inputs) -> np.ndarray:
    """The groups that share enough passages with the report for the copy detector to have a say."""
    return inputs.copying[:, :2].max(axis=1) > 0.3


def combined(ranked: np.ndarray, copied: np.ndarray, inputs: Inputs) -> np.ndarray:
    return sigmoid(np.where(overlapping(inputs), np.maximum(ranked, copied + _COPY_MARGIN), ranked))


def rivalry(logits: np.ndarray, inputs: Inputs) -> np.ndarray:
    """A strong rival is a reason for doubt, unless it looks like the same bug in a second group."""
    chances = sigmoid(logits)
    rivals = chances * (1 - np.eye(len(chances)))
    return np.column_stack(
        [
            logits,
            chances,
            np.clip(lead(np.maximum(logits, -8)[:, None]), -8, 8),
            np.log1p(rivals.sum(axis=1)),
            (rivals * inputs.kinship).max(axis=1),
            (rivals * (1 - inputs.kinship)).max(axis=1),
            inputs.program,
        ]
    ).astype(np.float32)
