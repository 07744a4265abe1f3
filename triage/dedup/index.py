"""One program's reports and groups, and the cheap pass that picks the groups worth a close look.

Everything here follows from the reports' order of arrival, their current text and their current groups,
so an index that is loaded afresh answers like one that lived through every edit and verdict.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from triage.dedup.features import CHANNEL_SHIFT, Channel, Features
from triage.dedup.gist import Gists
from triage.dedup.postings import Postings
from triage.dedup.weighting import Background, Rarity

GROUPS_COMPARED = 20
POSTINGS_BUDGET = 300_000
_ROWS_CONSIDERED = 1000
_NEAREST_MEMBERS, _OLDEST_MEMBERS = 5, 4
_MEMBERS_SUMMED = 40
_AUTHOR_MEMORY = 5
_SEARCHED = {
    Channel.GIST: 1.0,
    Channel.WORDS: 1.0,
    Channel.TITLE: 0.3,
    Channel.PAIRS: 0.8,
    Channel.FUNCTIONS: 0.15,
    Channel.LINES: 0.15,
    Channel.FRAMES: 0.3,
    Channel.ROUTES: 0.2,
    Channel.ROUTE_PARTS: 0.1,
    Channel.PARAMETERS: 0.05,
    Channel.ADVISORIES: 0.1,
    Channel.WEAKNESSES: 0.1,
    Channel.TOPICS: 0.15,
}
_SEARCH_WEIGHT = np.array([_SEARCHED.get(channel, 0) for channel in Channel])
_SEARCH_MEANING = 0.7


@dataclass(frozen=True)
class Search:
    exclude: Collection[str] = ()
    """Groups to leave out."""
    earlier_only: bool = False
    """For a report that is indexed already: whether to look only at those before it."""
    exhaustive: bool = False
    """Whether to read every posting of every term, whatever it costs."""


@dataclass(slots=True)
class Entry:
    """A report as the index holds it. `weights` are already discounted for habit and commonness."""

    features: Features
    weights: np.ndarray
    group: str
    confirmed: bool


@dataclass(frozen=True)
class Shortlisted:
    """A group, through a few of its members: the nearest first, then the oldest."""

    group: str
    members: list[Entry]
    summed: list[int]
    """The rows whose gists stand for it: all of them, unless it is very large."""
    size: int
    has_author: bool
    age: int
    """How many reports have arrived since its latest."""


@dataclass(frozen=True)
class Shortlist:
    features: Features
    weights: np.ndarray
    groups: list[Shortlisted]
    rarity: Rarity
    gists: Gists
    reports: int
    duplicates: int


class Index:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._entries: list[Entry] = []
        self._rows: dict[str, int] = {}
        self._members: dict[str, list[int]] = {}
        self._by_author: dict[int, list[int]] = defaultdict(list)
        self._rarity = Rarity()
        self._postings = Postings()
        self._gists = Gists()
        self._meanings = np.zeros((0, 0), np.float32)

    def __contains__(self, report_id: str) -> bool:
        return report_id in self._rows

    def add(self, features: Features, *, group: str, confirmed: bool) -> None:
        if features.id in self._rows:
            self._replace(self._rows[features.id], features)
            self.move(features.id, group=group, confirmed=confirmed)
            return
        row = self._rows[features.id] = len(self._entries)
        self._entries.append(Entry(features, self._discounted(features, row), group, confirmed))
        self._members.setdefault(group, []).append(row)
        self._by_author[features.author].append(row)
        self._rarity.count(features.terms, 1)
        self._rarity.fit(entry.features.terms for entry in self._entries)
        self._post(row)

    def move(self, report_id: str, *, group: str, confirmed: bool) -> None:
        row = self._rows[report_id]
        entry = self._entries[row]
        self._leave(row, entry.group)
        insort(self._members.setdefault(group, []), row)
        entry.group, entry.confirmed = group, confirmed

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Reports added inside the block are gone after it, without a trace. Only new ones may be added."""
        count = len(self._entries)
        try:
            with self._postings.supposing():
                yield
        finally:
            while len(self._entries) > count:
                entry = self._entries.pop()
                self._leave(self._rows.pop(entry.features.id), entry.group)
                self._by_author[entry.features.author].pop()
                self._rarity.count(entry.features.terms, -1)
            self._rarity.fit(entry.features.terms for entry in self._entries)

    def _leave(self, row: int, group: str) -> None:
        self._members[group].remove(row)
        if not self._members[group]:
            del self._members[group]

    def features_of(self, report_id: str) -> Features:
        return self._entries[self._rows[report_id]].features

    @contextmanager
    def shortlist(self, features: Features, search: Search) -> Iterator[Shortlist]:
        """The groups most like a report. Inside the block, its own indexed text counts for nothing."""
        own = self._rows.get(features.id)
        if own is None:
            yield self._shortlist(features, len(self._entries), search)
            return
        terms = self._entries[own].features.terms
        self._rarity.count(terms, -1)
        try:
            yield self._shortlist(features, own, search)
        finally:
            self._rarity.count(terms, 1)

    def _shortlist(self, features: Features, own: int, search: Search) -> Shortlist:
        weights = self._discounted(features, own)
        nearest: dict[str, list[int]] = {}
        for row in self._ranked(features, weights, own, search):
            group = self._entries[row].group
            if group in nearest:
                nearest[group].append(row)
            elif len(nearest) < GROUPS_COMPARED and group not in search.exclude:
                nearest[group] = [row]
        written = self._by_author.get(features.author, []) if features.author else []
        authors_groups = {self._entries[row].group for row in written[-200:] if row != own}
        groups = [self._through(group, rows, own, group in authors_groups) for group, rows in nearest.items()]
        reports, findings = len(self._entries), len(self._members)
        if own < reports:
            reports, findings = reports - 1, findings - (len(self._members[self._entries[own].group]) == 1)
        return Shortlist(features, weights, groups, self._rarity, self._gists, reports, reports - findings)

    def _through(self, group: str, nearest: list[int], own: int, has_author: bool) -> Shortlisted:
        members = self._members[group]
        oldest = sorted(
            (row for row in members[:30] if row != own), key=lambda r: not self._entries[r].confirmed
        )
        rows = dict.fromkeys(nearest[:_NEAREST_MEMBERS] + oldest[:_OLDEST_MEMBERS])
        size = len(members) - (own < len(self._entries) and self._entries[own].group == group)
        latest = members[-2] if members[-1] == own else members[-1]
        summed = list(dict.fromkeys([*rows, *(row for row in members[:_MEMBERS_SUMMED] if row != own)]))
        entries = [self._entries[row] for row in rows]
        return Shortlisted(group, entries, summed, size, has_author, abs(own - latest))

    def _ranked(self, features: Features, weights: np.ndarray, own: int, search: Search) -> list[int]:
        terms, unit = _searched(features.terms, weights * self._rarity.of(features.terms) ** 2)
        scores = self._postings.scores(
            terms,
            unit * _SEARCH_WEIGHT[terms >> CHANNEL_SHIFT] / 255,
            rows=len(self._entries),
            budget=None if search.exhaustive else POSTINGS_BUDGET,
        )
        if len(features.embedding) and len(scores):
            scores += _SEARCH_MEANING * np.maximum(self._meanings[: len(scores)] @ _meaning(features), 0)
        scores[own : None if search.earlier_only else own + 1] = 0
        rows = np.flatnonzero(scores)
        if len(rows) > _ROWS_CONSIDERED:
            rows = rows[scores[rows] >= np.partition(scores[rows], -_ROWS_CONSIDERED)[-_ROWS_CONSIDERED]]
        return rows[np.argsort(-scores[rows], kind="stable")][:_ROWS_CONSIDERED].tolist()

    def _discounted(self, features: Features, row: int) -> np.ndarray:
        written = self._by_author.get(features.author, []) if features.author else []
        end = bisect_left(written, row)
        earlier = [self._entries[other].features for other in written[max(0, end - _AUTHOR_MEMORY) : end]]
        return self._background.discount(features, earlier)

    def _post(self, row: int) -> None:
        entry = self._entries[row]
        self._gists.put(row, entry.features.terms, entry.weights)
        terms, unit = _searched(entry.features.terms, entry.weights)
        self._postings.add(row, terms, np.ceil(unit * 254).astype(np.uint8))
        if len(entry.features.embedding):
            meaning = _meaning(entry.features)
            if row >= len(self._meanings):
                self._meanings = np.resize(self._meanings, (row + row // 2 + 64, len(meaning)))
            self._meanings[row] = meaning

    def _replace(self, row: int, features: Features) -> None:
        """Swaps a report's text, and weighs again the later reports whose author's habits it informed."""
        old = self._entries[row].features
        self._by_author[old.author].remove(row)
        insort(self._by_author[features.author], row)
        affected = {row}
        for author in {old.author, features.author} - {0}:
            start = bisect_left(self._by_author[author], row + 1)
            affected.update(self._by_author[author][start : start + _AUTHOR_MEMORY])
        for other in affected:
            self._postings.remove(other, self._entries[other].features.terms)
        self._rarity.count(old.terms, -1)
        self._rarity.count(features.terms, 1)
        self._entries[row].features = features
        for other in affected:
            self._entries[other].weights = self._discounted(self._entries[other].features, other)
            self._post(other)


def _searched(terms: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms that the cheap pass uses, with weights of unit length in each channel."""
    channels = (terms >> CHANNEL_SHIFT).astype(np.intp)
    kept = np.flatnonzero(_SEARCH_WEIGHT[channels])
    channels, values = channels[kept], weights[kept].astype(np.float64)
    return terms[kept], values / np.sqrt(np.bincount(channels, values * values) + 1e-12)[channels]


def _meaning(features: Features) -> np.ndarray:
    vector = features.embedding[len(features.embedding) // 2 :].astype(np.float32)
    return vector / np.linalg.norm(vector)
