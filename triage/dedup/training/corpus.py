"""Reads labelled streams: gzip JSON lines in order of arrival, where equal `family` means one root cause."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from triage.common.errors import BadInput
from triage.dedup.types import Document


@dataclass(frozen=True)
class Arrival:
    """`family` is None if nobody judged it. A probe is matched, and then forgotten."""

    document: Document
    family: str | None
    kind: str
    probe: bool = False


@dataclass(frozen=True)
class Episode:
    """One run through a program. Episodes of one `program` are always held out together."""

    program: str
    arrivals: list[Arrival]
    reviewed: bool


def read_stream(path: Path, kind: str) -> list[Arrival]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    fields = ("id", "title", "body", "reporter", "weakness", "asset")
    return [
        Arrival(Document(**{name: row.get(name) for name in fields}), row["family"], kind) for row in rows
    ]


def read_training_streams(corpus: Path, kind: str) -> dict[str, list[Arrival]]:
    paths = sorted((corpus / kind / "train").glob("*.jsonl.gz"))
    if not paths:
        raise BadInput(f"{corpus / kind / 'train'} holds no .jsonl.gz streams.")
    return {path.name.split(".")[0]: read_stream(path, kind) for path in paths}
