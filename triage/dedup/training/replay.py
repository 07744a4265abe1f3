"""Runs the engine through an episode, and keeps what it saw beside the right answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from triage.dedup.engine import Engine, Features
from triage.dedup.facts import Facts
from triage.dedup.model import Model
from triage.dedup.signals import Inputs
from triage.dedup.stream import Stream
from triage.dedup.training.corpus import Episode
from triage.dedup.types import Document, Outcome

REVIEW_LAG = 25
_LINK_AT = 0.9
"""Under the default, so that the model also meets groups that hold wrong links."""


@dataclass(frozen=True)
class Example:
    """One judged report against its shortlist. `right` marks the groups of its own family."""

    program: str
    kind: str
    duplicate: bool
    inputs: Inputs
    facts: Facts
    right: np.ndarray


def replay(episode: Episode, model: Model, extract: Callable[[Document], Features]) -> list[Example]:
    """Reviewers announce each duplicate `REVIEW_LAG` reports late. An untrained model links nothing."""
    engine = Engine(model)
    stream = Stream(engine)
    families: dict[str, str | None] = {}
    originals: dict[str | None, str] = {}
    arrived: list[str] = []
    examples = []
    for arrival in episode.arrivals:
        features = extract(arrival.document)
        signals = engine.measure(features)
        if signals and arrival.family:
            right = np.array([families[entry.features.id] == arrival.family for entry in signals.shown])
            inputs = signals.inputs._replace(table=signals.inputs.table.astype(np.float16))
            duplicate = arrival.family in originals
            examples.append(Example(episode.program, arrival.kind, duplicate, inputs, signals.facts, right))
        if arrival.probe:
            continue
        stream.place(
            features,
            engine.judge(signals, threshold=_LINK_AT) if signals and model.networks else Outcome([], None),
        )
        families[features.id] = arrival.family
        originals.setdefault(arrival.family, features.id)
        arrived.append(features.id)
        if episode.reviewed and len(arrived) > REVIEW_LAG:
            old = arrived[-REVIEW_LAG - 1]
            if families[old] and originals[families[old]] != old:
                stream.decide(old, original=originals[families[old]])
    return examples
