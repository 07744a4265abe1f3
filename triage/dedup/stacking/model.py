"""The learned part of stacking: small networks, kept as plain arrays."""

import hashlib
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from triage.dedup.features import FORMAT


class Network(NamedTuple):
    """One hidden layer. Side by side, several of these are again one."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    bias: np.ndarray

    def probabilities(self, table: np.ndarray) -> np.ndarray:
        return expit(np.maximum(table @ self.hidden + self.hidden_bias, 0) @ self.output + self.bias)


@dataclass(frozen=True)
class Model:
    pairs: Network
    """Whether two reports are one bug."""
    links: Network
    """Whether two clusters are."""

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            f"{field.name}.{name}": array
            for field in fields(self)
            for name, array in getattr(self, field.name)._asdict().items()
        }

    @property
    def version(self) -> str:
        """The format of its features, and a digest of its weights."""
        weights = b"".join(array.tobytes() for array in self._arrays().values())
        return f"{FORMAT}.{hashlib.sha256(weights).hexdigest()[:8]}"

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, version=np.array(self.version), **self._arrays())

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            model = cls(
                *(
                    Network(*(arrays[f"{field.name}.{name}"] for name in Network._fields))
                    for field in fields(cls)
                )
            )
            if str(arrays["version"]) != model.version:
                raise ValueError(f"{path} is damaged, or was trained on other features. Train it again.")
        return model


def shipped_path(*, semantic: bool) -> Path:
    return Path(__file__).parents[1] / "data" / ("stacking-semantic.npz" if semantic else "stacking.npz")


@cache
def shipped(*, semantic: bool) -> Model:
    return Model.load(shipped_path(semantic=semantic))
