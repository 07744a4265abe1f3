"""What one row says of a stack's member: its own statement of the cause, and what sets it apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

from triage.dedup.fingerprints import TITLE_WEIGHT, Kind, Mark
from triage.dedup.outline import Harm, Outline, outline
from triage.dedup.sentences import shorten
from triage.dedup.text import stem
from triage.dedup.types import Document
from triage.dedup.vocabulary import kin

_REMARKS = 3
_NAME_LENGTH = 80
_PHRASES = {
    Kind.ROUTE: "Route {}",
    Kind.OPERATION: "Operation `{}`",
    Kind.HOST: "Host {}",
    Kind.PARAMETER: "Parameter `{}`",
    Kind.ADVISORY: "Advisory {}",
    Kind.FUNCTION: "Function `{}`",
    Kind.FRAME: "Stack frame `{}`",
    Kind.FILE: "File {}",
    Kind.WEAKNESS: "Weakness: {}",
}
_ADDRESSES = (Kind.ROUTE, Kind.HOST)
_RARE, _COMMON, _NEARLY_ALL = 0.15, 0.5, 0.7
"""Shares of the other members."""
_CROWD = 3
"""Fewer other members than this show too little of how one bug's reports vary in their wording."""
_LACKING = 0.25
"""A share of the weight of the words that nearly all members stress."""
_UNLIKE, _FAR, _OTHER_FIX = 0.7, 0.55, 0.35
"""Shares of the likeness of a typical member to the rest."""


class _Centre:
    """The sum of the members' unit vectors, from which any one of them can be left out."""

    def __init__(self, vectors: Sequence[dict[str, float]]) -> None:
        self.sum: dict[str, float] = defaultdict(float)
        for vector in vectors:
            for word, weight in vector.items():
                self.sum[word] += weight
        self._mass = sum(weight**2 for weight in self.sum.values())
        cosines = [self._cosine(vector, member=True) for vector in vectors if vector]
        self.size = len(cosines)
        self.typical = median(cosines) if cosines else 0.0

    def likeness(self, vector: dict[str, float], *, member: bool) -> float:
        """1 for a report that is as near to the rest as the median member is."""
        return self._cosine(vector, member=member) / self.typical if self.typical > 1e-6 else 0.0

    def _cosine(self, vector: dict[str, float], *, member: bool) -> float:
        dot, mass = sum(weight * self.sum.get(word, 0) for word, weight in vector.items()), self._mass
        if member:
            dot, mass = dot - 1, mass - 2 * dot + 1
        return dot / math.sqrt(mass) if mass > 1e-6 and vector else 0.0


class Usual:
    """Counts over the members, so that each is set against the rest without comparing pairs."""

    def __init__(self, members: Sequence[Outline]) -> None:
        self._size = len(members)
        self._names = {kind: Counter(v for one in members for v in one.names[kind]) for kind in _PHRASES}
        self._most = {kind: max(counts.values(), default=0) for kind, counts in self._names.items()}
        self._naming = {kind: sum(bool(one.names[kind]) for one in members) for kind in _PHRASES}
        self._mentions = Counter(word for one in members for word in one.mentioned)
        # In reports about source code, addresses are mostly further reading.
        self._about_code = self._naming[Kind.FILE] > max(self._naming[kind] for kind in _ADDRESSES)
        self._kins = Counter(name for one in members for name in _kins(one))
        self._assets = Counter(one.asset.lower() for one in members if one.asset)
        self._harms = Counter(one.harm for one in members)
        self._wording = _Centre([one.words for one in members])
        stressed = Counter(word for one in members for word in one.words)
        core = [word for word, count in stressed.items() if count >= _NEARLY_ALL * self._size]
        self._core = {word: self._wording.sum[word] for word in core}
        self._fixes = _Centre([one.fix_words for one in members])

    def differences(self, one: Outline, *, member: bool) -> list[str]:
        return list(islice(self._remarks(one, member), _REMARKS)) if self._size > member else []

    def _remarks(self, one: Outline, member: bool) -> Iterator[str]:
        crowd = self._size - member >= _CROWD
        likeness = self._wording.likeness(one.words, member=member) if self._size > 1 else 1.0
        lacking = crowd and self._is_lacking(one)
        shown: set[str] = set()
        for kind, phrase in _PHRASES.items():
            mark = self._own_name(one, kind, member, unlike=lacking or likeness < _UNLIKE)
            if mark and mark.value not in shown:
                shown.add(mark.value)
                yield phrase.format(
                    shorten(mark.value if kind is Kind.WEAKNESS else mark.literal, _NAME_LENGTH)
                )
        if one.asset and self._assets.total() > member and self._assets[one.asset.lower()] == member:
            yield f"Asset {shorten(one.asset, _NAME_LENGTH)}"
        if self._claims_more(one, member):
            yield f"Higher impact: {one.harm_phrase}"
        if (lacking or likeness < _FAR) and self._has_own_fix(one, member):
            yield f"Another fix: {one.fix}"
        elif likeness < _FAR and not shown and self._size > 1:
            yield "Little in common with the rest"

    def _is_lacking(self, one: Outline) -> bool:
        """Whether it goes without a good part of the words that nearly all members stress."""
        absent = [word for word in self._core if word not in one.mentioned]
        return one.whole and sum(map(self._core.__getitem__, absent)) > _LACKING * sum(self._core.values())

    def _has_own_fix(self, one: Outline, member: bool) -> bool:
        others = self._fixes.size - member
        return (
            bool(one.fix) and others > 1 and self._fixes.likeness(one.fix_words, member=member) < _OTHER_FIX
        )

    def _own_name(self, one: Outline, kind: Kind, member: bool, *, unlike: bool) -> Mark | None:
        """What the report is mainly about, if the rest hardly mention that and are about something else."""
        marks, rest = list(one.names[kind].values()), self._size - member
        leading = [mark for mark in marks if mark.weight >= 0.7 * marks[0].weight]
        if not leading or self._naming[kind] - member < _COMMON * rest:
            return None
        if kind in _ADDRESSES and self._about_code:
            return None
        shares = [self._holders(one, mark, member) / rest for mark in marks]
        if max(shares[: len(leading)]) > _RARE:
            return None
        if kind is Kind.WEAKNESS and marks[0].weight < TITLE_WEIGHT:
            return None
        # One bug's reporters often come at it by different functions, and mention the usual one in passing.
        if not unlike and (max(shares) >= _COMMON or self._most[kind] < _NEARLY_ALL * rest):
            return None
        return marks[0]

    def _holders(self, one: Outline, mark: Mark, member: bool) -> int:
        """How many of the rest mention it."""
        if mark.kind is Kind.WEAKNESS:
            return self._kins[kin(mark.value)] - member
        named = self._names[mark.kind][mark.value] - member
        if mark.kind is Kind.FUNCTION:
            word = stem(mark.value)
            return max(named, self._mentions[word] - (member and word in one.mentioned))
        return named

    def _claims_more(self, one: Outline, member: bool) -> bool:
        as_high = sum(count for harm, count in self._harms.items() if harm >= one.harm) - member
        return one.harm >= Harm.THEFT and as_high <= 0.05 * (self._size - member)


def _kins(one: Outline) -> Iterable[str]:
    return {kin(name) for name in one.names[Kind.WEAKNESS]}


@dataclass(frozen=True)
class Digest:
    """Every string is plain text from the report, to be escaped like the report itself."""

    sentence: str
    """The report's own sentence that best states the root cause, or empty if it has none."""
    differences: list[str]
    """What sets it apart from the rest, the most telling first. Empty for a typical member."""
    clarity: float
    """Higher is better to read as the main report."""


def digests(documents: Sequence[Document], *, others: Sequence[Document] = ()) -> dict[str, Digest]:
    """By id. `documents` are a stack's members and define what is usual; `others` are set against them."""
    members = {document.id: outline(document) for document in documents}
    strangers = {document.id: outline(document) for document in others if document.id not in members}
    usual = Usual(list(members.values()))
    return {
        report_id: Digest(one.sentence, usual.differences(one, member=report_id in members), one.clarity)
        for report_id, one in (members | strangers).items()
    }
