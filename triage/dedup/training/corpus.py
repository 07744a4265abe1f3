"""Reads labelled streams: gzip JSON lines in order of arrival, where equal `family` means one root cause."""

import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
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


Streams = dict[str, list[Arrival]]


def read_stream(path: Path, kind: str) -> list[Arrival]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    fields = ("id", "title", "body", "reporter", "weakness", "asset")
    return [
        Arrival(Document(**{name: row.get(name) for name in fields}), row["family"], kind) for row in rows
    ]


def read_training_streams(corpus: Path, kind: str) -> Streams:
    paths = sorted((corpus / kind / "train").glob("*.jsonl.gz"))
    if not paths:
        raise BadInput(f"{corpus / kind / 'train'} holds no .jsonl.gz streams.")
    return {path.name.split(".")[0]: read_stream(path, kind) for path in paths}


def without_doubtful_labels(program: str, arrivals: list[Arrival]) -> list[Arrival]:
    """In the contests of 2023, a family of one may be a repeat that nobody judged."""
    sizes = Counter(arrival.family for arrival in arrivals)
    doubtful = program.startswith("2023")
    return [replace(each, family=None) if doubtful and sizes[each.family] == 1 else each for each in arrivals]


def is_redacted(arrival: Arrival) -> bool:
    """What told a report from its twins may have been blacked out when it was published."""
    return "█" in arrival.document.title or "://█" in arrival.document.body


def unjudged_if_redacted(arrival: Arrival) -> Arrival:
    return replace(arrival, family=None) if is_redacted(arrival) else arrival


def title_words(streams: Streams) -> list[str]:
    """Names to put in generated look-alikes."""
    titles = " ".join(arrival.document.title for arrivals in streams.values() for arrival in arrivals)
    return sorted(set(re.findall(r"\b[a-z_]{4,14}\b", titles)))
