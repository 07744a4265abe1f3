"""The optional sentence embeddings, computed on this machine by an ONNX model."""

import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np

from triage.common.errors import TriageError
from triage.dedup.text import split
from triage.dedup.types import Document

VARIABLE = "BOUNTY_SEMANTIC_MODEL"
_MAX_TOKENS = 160
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class SemanticError(TriageError):
    """The semantic extra was asked for and cannot be used."""


class Embedder:
    """Gives two vectors per report, end to end: one of its title, one of its title and opening prose."""

    def __init__(self, source: str) -> None:
        try:  # Imported here because the default install does not have them.
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise SemanticError(
                f"{VARIABLE} is set, but the extra is missing: pip install '.[semantic]' in a clone."
            ) from error
        vocabulary, weights = _locate(source)
        with weights.open("rb") as file:
            self.version = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(vocabulary).compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._vector("A first try.")
        except Exception as error:  # Neither library has a base class for its errors.
            raise SemanticError(f"{VARIABLE}: {source} is not a usable sentence model: {error}") from error

    def embed(self, document: Document) -> np.ndarray:
        parts = split(document)
        return np.concatenate(
            [self._vector(parts.title), self._vector(f"{parts.title}. {parts.prose[:1500]}")]
        )

    def _vector(self, text: str) -> np.ndarray:
        tokens = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([tokens[:-1][: _MAX_TOKENS - 1] + tokens[-1:]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {item.name: given[item.name] for item in self._session.get_inputs()}
        vector = self._session.run(None, wanted)[0][0].mean(axis=0)
        return np.rint(vector / np.abs(vector).max() * 127).astype(np.int8)


def configured() -> Embedder | None:
    source = os.environ.get(VARIABLE, "").strip()
    return load(source) if source else None


@cache
def load(source: str) -> Embedder:
    """One copy of the model serves every program in the process."""
    return Embedder(source)


def _locate(source: str) -> tuple[Path, Path]:
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return _download(source, "tokenizer.json"), _download(source, _WEIGHT_FILES[0])
    weights = next((folder / name for name in _WEIGHT_FILES if (folder / name).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise SemanticError(
            f"{VARIABLE}: {folder} must hold tokenizer.json and {' or '.join(_WEIGHT_FILES)}."
        )
    return folder / "tokenizer.json", weights


def _download(repository: str, name: str) -> Path:
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, name)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # The hub's client raises errors of several unrelated libraries.
        raise SemanticError(
            f"{VARIABLE}: {repository} is no folder, and its {name} could not be downloaded: {error}"
        ) from error
