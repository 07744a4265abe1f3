"""Finds the closest decided cases, and the verdict that they agree on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from triage.dedup.precedent.claims import graver, likeness, plainly_minor, vector_of
from triage.dedup.precedent.exclusions import fitting
from triage.dedup.precedent.model import shipped
from triage.dedup.precedent.types import Case, Close, Exclusion, Precedent, Verdict

SHOWN = 5
_CLOSE, _VERY_CLOSE = 0.3, 0.5
_SAME_KIND, _SURELY_SAME_KIND = 0.4, 0.8
"""Higher than for precedent, since one verdict is passed on and no others confirm it.

On the training streams, only from 0.8 were more than 8 in 10 of the others rejected too.
"""
_HABIT, _EXCLUSION = 0.5**3, 0.65**3
"""The votes of the latest verdicts together, and of an exclusion. A case's vote is its likeness cubed."""
_DISSENT = 0.15
"""With more of the votes against it than this, the cases do not agree on a verdict."""
_HALF_LIFE, _LATEST = 30, 300
"""In verdicts."""


class _Vote(NamedTuple):
    verdict: Verdict
    weight: float
    sure: bool


def precedent_for(
    claims: Sequence[bytes],
    cases: Sequence[Case],
    exclusions: Sequence[Exclusion] = (),
    *,
    bar: float | None = None,
) -> Precedent:
    """`claims` are a report's or a stack's. `cases` are those that the reader may see, the latest first.

    Give one case for each finding, or one verdict counts several times. Only training sets `bar`.
    """
    scores = likeness(vector_of(claims), [case.claim for case in cases])
    closest = [(cases[at], float(scores[at])) for at in _ranked(scores, _CLOSE)[:SHOWN]]
    worse = bool(graver(claims, [case.claim for case, _ in closest if not case.verdict.accepted]).any())
    shown = [
        Close(case.id, score, score >= _VERY_CLOSE and (case.verdict.accepted or not worse))
        for case, score in closest
    ]
    votes = [
        _Vote(case.verdict, score**3, close.sure) for (case, score), close in zip(closest, shown, strict=True)
    ]
    fits = fitting(claims, exclusions)
    excluded = next(
        (each.verdict for each in exclusions if fits and fits[0].sure and each.id == fits[0].id), None
    )
    if excluded:
        votes.insert(0, _Vote(excluded, _EXCLUSION, sure=True))

    total = sum(vote.weight for vote in votes)
    accepted = 2 * sum(vote.weight for vote in votes if vote.verdict.accepted) > total
    side = [vote for vote in votes if vote.verdict.accepted == accepted]
    weight = sum(vote.weight for vote in side)
    if not side or weight < (1 - _DISSENT) * total:
        return Precedent(shown, fits)

    verdict, sure = _agreed([vote.verdict for vote in side]), [vote.verdict for vote in side if vote.sure]
    if excluded and not accepted:
        verdict = verdict if verdict.reason else excluded
        return Precedent(shown, fits, verdict, verdict)
    share = (weight + _HABIT * _habit(cases, accepted)) / (total + _HABIT)
    likely = share >= (shipped().bar if bar is None else bar) and (len(side) > 1 or bool(sure))
    # A named reason, or a kind that programs decide as a class, shows a rule that holds whatever the habit.
    unanimous = len(side) == len(votes)
    rule = unanimous and len(sure) > 1 and (bool(verdict.reason) or (len(side) > 2 and plainly_minor(claims)))
    offered = (likely or rule) and (accepted or not worse)
    return Precedent(shown, fits, verdict if offered else None, _settled(sure) if unanimous else None)


def same_kind(claims: Sequence[bytes], others: Mapping[int, bytes]) -> list[Close]:
    """Those of `others`, by id, that make the same kind of claim, the closest first."""
    ids, theirs = list(others), list(others.values())
    scores = likeness(vector_of(claims), theirs)
    found = _ranked(scores, _SAME_KIND)
    sure = (scores >= _SURELY_SAME_KIND) & ~graver(theirs, claims)
    return list(map(Close, [ids[at] for at in found], scores[found].tolist(), sure[found].tolist()))


def _ranked(scores: np.ndarray, least: float) -> np.ndarray:
    """Of equals, the first given comes first."""
    found = np.flatnonzero(scores >= least)
    return found[np.argsort(-scores[found], kind="stable")]


def _habit(cases: Sequence[Case], accepted: bool) -> float:
    """The share of the program's latest verdicts that went this way, which is a half while it has few."""
    alike = np.array([case.verdict.accepted == accepted for case in cases[:_LATEST]])
    weights = 0.5 ** (np.arange(len(alike)) / _HALF_LIFE)
    return float((weights @ alike + 1) / (weights.sum() + 2))


def _agreed(verdicts: list[Verdict]) -> Verdict:
    """They all accept or all reject, and the closest is first."""
    if verdicts[0].accepted:
        return Verdict(True, severity=_usual([each.severity for each in verdicts]))
    reason = _usual([each.reason for each in verdicts])
    states = Counter(each.state for each in verdicts if each.reason == reason or not reason)
    return Verdict(False, states.most_common(1)[0][0], reason)


def _usual(values: list[str]) -> str:
    """The choice of over two thirds of those that made one, provided that half of them did."""
    given = Counter(filter(None, values))
    value, count = given.most_common(1)[0] if given else ("", 0)
    return value if 3 * count > 2 * given.total() >= len(values) else ""


def _settled(sure: list[Verdict]) -> Verdict | None:
    """Ratings vary more than verdicts do, so it takes three that are all the same to settle one."""
    if len(sure) < 2:
        return None
    rated = len(sure) > 2 and len({each.severity for each in sure}) == 1
    return _agreed(sure) if rated else _agreed(sure)._replace(severity="")
