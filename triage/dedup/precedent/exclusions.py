"""Whether a claim is what one sentence of a program's policy excludes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from triage.dedup.precedent.claims import (
    claim_of,
    has_words,
    kind_strengths,
    likeness,
    plainly_minor,
    stakes_of,
    vector_of,
)
from triage.dedup.precedent.reading import GRAVE, KIND_BOOK, KINDS, MINOR, PLACE, read
from triage.dedup.precedent.types import Close, Exclusion
from triage.dedup.text import stems

_SHOWN = 2
_FITS, _FITS_WELL = 0.55, 0.7
_WORDS_ALONE = 1.7
"""One sentence shares few words with a whole report, so their likeness is scaled to that of kinds."""
_RIVAL = 0.5
"""A serious kind that is this strong, against the excluded one, may be the report's real claim."""
_SERIOUS = np.array([name not in MINOR for name in KINDS])

_PROVISO = re.compile(
    r"\s\(?(?:without|with no|unless|except|other than|non\b"
    r"|(?:that|which|where) (?:\w+ ){0,2}(?:not?|cannot|\w+n't)\b)",
    re.I,
)
_WHERE = re.compile(r"\b(?:in|on|at|via|against|affecting)\s", re.I)
_FILLER = frozenset(
    stems(
        """missing lack absence no issue vulnerability bug attack report finding problem related best practice
        security http header policy page form endpoint site website application service system user server
        kind type including such etc out scope excluded eligible accepted not general"""
    )
)


class _Rule(NamedTuple):
    claim: bytes
    kinds: list[int]
    words: set[str]
    """What it says beside its kinds. A claim of a serious kind needs them all."""
    choices: list[set[str]]
    """A claim of a minor kind needs a word of each."""
    barred: int
    """The stakes that take a claim out of it."""
    has_proviso: bool
    names_place: bool


def fitting(claims: Sequence[bytes], exclusions: Sequence[Exclusion]) -> list[Close]:
    """The best first."""
    vector, stakes, minor = vector_of(claims), stakes_of(claims), plainly_minor(claims)
    found = [Close(each.id, *_fit(vector, stakes, minor, _rule(each.sentence))) for each in exclusions]
    shown = [each for each in found if each.likeness >= _FITS]
    return sorted(shown, key=lambda each: (each.sure, each.likeness), reverse=True)[:_SHOWN]


def _fit(vector: np.ndarray, stakes: int, minor: bool, rule: _Rule) -> tuple[float, bool]:
    """How well it fits, and whether that is well enough to offer its rejection."""
    strengths = kind_strengths(vector)
    kind = max(rule.kinds, key=lambda at: strengths[at], default=None)
    fit = float(_WORDS_ALONE * likeness(vector, [rule.claim])[0] if kind is None else strengths[kind])
    if fit < _FITS:
        return 0.0, False
    if kind is not None and not _SERIOUS[kind]:
        met = minor and all(has_words(vector, words).any() for words in rule.choices)
    else:
        # "XSS in the old forum" and "SSRF without impact" do not exclude every XSS and SSRF.
        held = has_words(vector, rule.words)
        if 2 * held.sum() < len(held):
            return 0.0, False
        met = bool(held.all()) and not rule.has_proviso
    strengths[rule.kinds] = 0
    foremost = (strengths <= np.where(_SERIOUS, _RIVAL, 1.05) * fit).all()
    sure = met and foremost and fit >= _FITS_WELL and not (stakes & rule.barred or rule.names_place)
    return min(fit, 1.0), bool(sure)


@lru_cache(maxsize=2_000)
def _rule(sentence: str) -> _Rule:
    subject, *proviso = _PROVISO.split(sentence[:1_000], maxsplit=1)
    reading = read(subject, "")
    found = list(KIND_BOOK.find(subject))
    clearest = max((each.strength for each in found), default=0)
    mentions = [
        (each.name, set(stems(each.literal)) - _FILLER) for each in found if each.strength == clearest
    ]
    varied = [words for name, words in mentions if MINOR.get(name, {}).get("varied")]
    named = {word for _, words in mentions for word in words}
    where = set(stems(" ".join(_WHERE.split(subject)[1:]))) - _FILLER
    choices = [set() if where & named else where, set().union(*varied) if all(varied) else set()]
    return _Rule(
        claim=claim_of(subject, ""),
        kinds=[KINDS.index(name) for name, _ in mentions if name in reading.kinds],
        words=set(reading.words) - named - _FILLER,
        choices=[words for words in choices if words],
        barred=GRAVE & ~reading.stakes | read("".join(proviso), "").stakes,
        has_proviso=bool(proviso),
        # Claims leave hosts and paths out, so nothing says whether a report is about this one.
        names_place=bool(PLACE.search(sentence[:1_000])),
    )
