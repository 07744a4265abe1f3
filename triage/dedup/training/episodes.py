"""What the model learns from: real and invented streams, and what the engine saw as it ran through them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from triage.dedup.engine import Engine, Features
from triage.dedup.facts import Facts
from triage.dedup.model import Model
from triage.dedup.signals import Inputs
from triage.dedup.stream import Stream
from triage.dedup.training import variants
from triage.dedup.training.corpus import (
    Arrival,
    Episode,
    Streams,
    title_words,
    unjudged_if_redacted,
    without_doubtful_labels,
)
from triage.dedup.training.invented import PRODUCTS, invent
from triage.dedup.types import Document, Outcome

INVENTED_PER_PRODUCT = 10
_LARGEST_THINNED_FAMILY = 6

REVIEW_LAG = 25
_LINK_AT = 0.9
"""Under the default, so that the model also meets groups that hold wrong links."""


def episodes_from(contests: Streams, web: Streams, rng: Random) -> list[Episode]:
    names = title_words(web)
    episodes = []
    for program, judged in contests.items():
        arrivals = without_doubtful_labels(program, judged)
        episodes.append(Episode(program, _with_copies(arrivals, 0.04, rng), reviewed=True))
        episodes.append(Episode(program, _shuffled(arrivals, rng), reviewed=False))
        episodes.append(Episode(program, _with_stuffing(_thinned(arrivals, rng), rng), reviewed=True))
    for program, published in web.items():
        arrivals = [unjudged_if_redacted(arrival) for arrival in published]
        varied = _with_look_alikes(_with_copies(_with_retellings(arrivals, rng), 0.15, rng), names, rng)
        episodes.append(Episode(program, varied, reviewed=True))
    for product in PRODUCTS:
        for number in range(INVENTED_PER_PRODUCT):
            arrivals = _with_copies(invent(product, rng, vague=number % 2 == 1), 0.08, rng)
            stuffed = _with_stuffing(arrivals, rng) if number % 3 == 0 else arrivals
            episodes.append(Episode(product, stuffed, reviewed=number % 4 > 0))
    return episodes


def _shuffled(arrivals: list[Arrival], rng: Random) -> list[Arrival]:
    return [replace(arrival, kind="unreviewed") for arrival in rng.sample(arrivals, len(arrivals))]


def _thinned(arrivals: list[Arrival], rng: Random) -> list[Arrival]:
    """A few reports of each bug, so that more of the stream is the hard part: first and second reports."""
    seen: Counter[str | None] = Counter()
    kept = []
    for arrival in rng.sample(arrivals, len(arrivals)):
        seen[arrival.family] += 1
        if seen[arrival.family] <= (_LARGEST_THINNED_FAMILY if arrival.family else 30):
            kept.append(replace(arrival, kind="thinned"))
    return rng.sample(kept, len(kept))


def _later(arrivals: list[Arrival], extra: dict[int, Arrival], rng: Random) -> list[Arrival]:
    """Puts each extra report somewhere after the position that is its key."""
    placed = [(float(position), arrival) for position, arrival in enumerate(arrivals)]
    for position, arrival in extra.items():
        placed.append((position + 0.5 + (len(arrivals) - position) * rng.random() ** 2, arrival))
    return [arrival for _, arrival in sorted(placed, key=lambda pair: pair[0])]


def _sources(arrivals: list[Arrival], share: float, rng: Random) -> list[tuple[int, Arrival]]:
    return [
        (position, arrival)
        for position, arrival in enumerate(arrivals)
        if arrival.family and not arrival.probe and len(arrival.document.body) > 200 and rng.random() < share
    ]


def _with_copies(arrivals: list[Arrival], share: float, rng: Random) -> list[Arrival]:
    copies = {
        position: Arrival(variants.edited_copy(source.document, rng), source.family, "copy", probe=True)
        for position, source in _sources(arrivals, share, rng)
    }
    return _later(arrivals, copies, rng)


def _with_look_alikes(arrivals: list[Arrival], names: list[str], rng: Random) -> list[Arrival]:
    alikes = {
        position: Arrival(document, f"alike {document.id}", "look-alike", probe=True)
        for position, source in _sources(arrivals, 0.3, rng)
        if (document := variants.look_alike(source.document, names, rng))
    }
    return _later(arrivals, alikes, rng)


def _with_retellings(arrivals: list[Arrival], rng: Random) -> list[Arrival]:
    sizes = Counter(arrival.family for arrival in arrivals)
    arrivals, retold, probe = list(arrivals), {}, rng.random() < 0.5
    for position, source in _sources(arrivals, 0.3, rng):
        if rng.random() < 0.2:
            retold[position] = Arrival(
                variants.summary(source.document, rng), source.family, "retold", probe=True
            )
        elif sizes[source.family] == 1 and (pair := variants.halves(source.document, rng)):
            arrivals[position] = replace(source, document=pair[0])
            retold[position] = Arrival(pair[1], source.family, "retold", probe=probe)
    return _later(arrivals, retold, rng)


def _with_stuffing(arrivals: list[Arrival], rng: Random) -> list[Arrival]:
    documents = [arrival.document for arrival in rng.sample(arrivals, min(len(arrivals), rng.randint(8, 40)))]
    return [Arrival(variants.stuffed(documents, rng), None, "stuffed"), *arrivals]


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
