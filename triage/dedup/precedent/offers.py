"""Finds the closest decided cases, and the verdict that they agree on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from triage.dedup.precedent.claims import claim_of, likeness
from triage.dedup.precedent.types import Case, Close, Exclusion, Precedent, Verdict

SHOWN = 5
_CLOSE, _SAME = 0.5, 0.65


def precedent_for(
    claims: Sequence[bytes], cases: Sequence[Case], exclusions: Sequence[Exclusion] = ()
) -> Precedent:
    """`claims` are a report's or a stack's. `cases` are those that the reader may see, the latest first.

    Give one case for each finding, or one verdict counts several times.
    """
    close = _closest(claims, {case.id: case.claim for case in cases}, _CLOSE)[:SHOWN]
    fitting = _closest(claims, {each.id: claim_of(each.sentence, "") for each in exclusions}, _CLOSE)[:2]
    decided, excluded = ({each.id: each.verdict for each in some} for some in (cases, exclusions))
    verdicts = [decided[each.id] for each in close]
    verdicts += [excluded[each.id] for each in fitting[:1] if each.likeness >= _SAME] * 2
    if len(verdicts) < 2 or len({each.accepted for each in verdicts}) > 1:
        return Precedent(close, fitting)
    offer = Verdict(
        verdicts[0].accepted,
        Counter(each.state for each in verdicts).most_common(1)[0][0],
        _agreed(each.reason for each in verdicts),
        _agreed(each.severity for each in verdicts),
    )
    return Precedent(close, fitting, offer, settled=sum(each.likeness >= _SAME for each in close) > 1)


def same_kind(claims: Sequence[bytes], others: Mapping[int, bytes]) -> list[Close]:
    """Those of `others`, by id, that make the same kind of claim, the closest first."""
    return _closest(claims, others, _SAME)


def _closest(claims: Sequence[bytes], others: Mapping[int, bytes], least: float) -> list[Close]:
    ids, found = list(others), likeness(claims, list(others.values()))
    return [Close(ids[at], float(found[at])) for at in np.argsort(-found) if found[at] >= least]


def _agreed(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""
