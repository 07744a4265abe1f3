"""Lays out the backlogs to learn from: real streams, parts of them, and ones with generated reports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from triage.dedup.training import invented, variants
from triage.dedup.training.corpus import (
    Arrival,
    Streams,
    is_redacted,
    title_words,
    unjudged_if_redacted,
    without_doubtful_labels,
)

PRODUCTS = {name: name for name in invented.PRODUCTS} | {
    "campus": "school",
    "telehealth": "clinic",
    "treasury": "bank",
}
"""Each invented product and its trade. Those of one trade have like bugs, and are held out together."""
DRAWS_PER_PRODUCT = 10
_TINY_SIZES = (2, 2, 3, 4, 6, 9, 14, 20, 30)


@dataclass(frozen=True)
class Sample:
    """One backlog. Those of one `program` are held out together, and those of one `kind` scored together."""

    program: str
    kind: str
    arrivals: list[Arrival]


def samples_from(contests: Streams, web: Streams, rng: Random) -> list[Sample]:
    names = title_words(web)
    samples = []
    for program, judged in contests.items():
        arrivals = without_doubtful_labels(program, judged)
        samples.append(Sample(program, "contests", arrivals))
        for share in (0.12, 0.25, 0.5):
            part = [each for each in arrivals if rng.random() < share]
            samples.append(Sample(program, "parts of contests", part + _retellings(part, 0.04, rng)))
        samples += _tiny(program, arrivals, 12, rng)
    for program, published in web.items():
        legible = [unjudged_if_redacted(each) for each in published]
        samples.append(Sample(program, "web", legible))
        part = rng.sample(published, min(len(published), 150))
        varied = _varied([each for each in part if not is_redacted(each)], names, rng)
        samples += [Sample(program, "varied web", varied), *_tiny(program, varied, 4, rng)]
    for product, trade in PRODUCTS.items():
        for draw in range(DRAWS_PER_PRODUCT):
            vague = draw % 2 == 1
            arrivals = invented.invent(product, rng, vague=vague)
            if draw % 4 == 0:
                arrivals.append(_stuffed(arrivals, rng))
            samples += [
                Sample(trade, "vague" if vague else "invented", arrivals),
                *_tiny(trade, arrivals, 2, rng),
            ]
    return [sample for sample in samples if len(sample.arrivals) > 1]


def _sources(arrivals: list[Arrival], share: float, rng: Random) -> list[Arrival]:
    return [
        each for each in arrivals if each.family and len(each.document.body) > 200 and rng.random() < share
    ]


def _retellings(arrivals: list[Arrival], share: float, rng: Random) -> list[Arrival]:
    """A few lines on a bug, as in an audit or a tracker."""
    return [
        replace(each, document=variants.summary(each.document, rng))
        for each in _sources(arrivals, share, rng)
    ]


def _varied(arrivals: list[Arrival], names: list[str], rng: Random) -> list[Arrival]:
    """With copies, look-alikes and retellings. Their share differs by program, as that of duplicates does."""
    share, found = rng.choice([0.05, 0.15, 0.4]), {each.document.id: each for each in arrivals}
    extra = _retellings(arrivals, share / 4, rng)
    for each in _sources(arrivals, 0.12, rng):
        extra.append(replace(each, document=variants.edited_copy(each.document, rng)))
    for each in _sources(arrivals, 0.15, rng):
        if alike := variants.look_alike(each.document, names, rng):
            extra.append(replace(each, document=alike, family=alike.id))
    for each in _sources(arrivals, share, rng):
        if halves := variants.halves(each.document, rng):
            found |= {half.id: replace(each, document=half) for half in halves}
    if len(arrivals) > 8 and rng.random() < 0.3:
        extra.append(_stuffed(arrivals, rng))
    return [*found.values(), *extra]


def _stuffed(arrivals: list[Arrival], rng: Random) -> Arrival:
    documents = [each.document for each in rng.sample(arrivals, min(len(arrivals), rng.randint(8, 40)))]
    return Arrival(variants.stuffed(documents, rng), "stuffed", "stuffed")


def _tiny(program: str, arrivals: list[Arrival], count: int, rng: Random) -> Iterator[Sample]:
    """A program's first days. Half begin with all the reports of one bug, or duplicates would be too rare."""
    judged = [each for each in arrivals if each.family]
    for _ in range(count if judged else 0):
        size, chosen = rng.choice(_TINY_SIZES), rng.sample(judged, len(judged))
        if rng.random() < 0.5:
            family = chosen[0].family
            chosen.sort(key=lambda each: each.family != family)
        yield Sample(program, "tiny", chosen[:size])
