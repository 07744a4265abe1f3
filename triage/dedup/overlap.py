"""The arithmetic of comparing one report with the shortlisted members, in every channel at once."""

import numpy as np

from triage.dedup.features import CHANNEL_SHIFT, CHANNELS, HASH_MASK, MAX_TERMS, WEIGHT_SCALE, Channel
from triage.dedup.index import Shortlist
from triage.dedup.weighting import TINY, contains, locate

_SKETCH = 256


class Overlap:
    """Tables have a row per member (or per group) and a column per channel."""

    def __init__(self, shortlist: Shortlist) -> None:
        self.query = shortlist.features
        self.members = [member for group in shortlist.groups for member in group.members]
        self.counts = np.array([len(group.members) for group in shortlist.groups])
        self.starts = np.cumsum(self.counts) - self.counts
        self.group_of = np.repeat(np.arange(len(self.counts)), self.counts)

        self._query_terms = shortlist.features.terms
        self._query = shortlist.weights * shortlist.rarity.of(self._query_terms) / np.float32(WEIGHT_SCALE)
        self._query_channels = (self._query_terms >> CHANNEL_SHIFT).astype(np.intp)
        self._by_channel = np.eye(CHANNELS, dtype=np.float32)[self._query_channels]
        self.query_sizes = self._by_channel.sum(axis=0)
        self.query_mass = self._query**2 @ self._by_channel

        self._terms = np.concatenate([member.features.terms for member in self.members])
        self._weights = np.concatenate([member.weights for member in self.members]) / np.float32(WEIGHT_SCALE)
        self._weights *= shortlist.rarity.of(self._terms)
        self._owner = np.repeat(
            np.arange(len(self.members)), [len(member.weights) for member in self.members]
        )
        self._channels = (self._terms >> CHANNEL_SHIFT).astype(np.intp)
        self._cells = self._owner * CHANNELS + self._channels
        self.sizes, self.mass = self._per_cell(None), self._per_cell(self._weights**2)

        self._held, self._shared = self._members_on_query_terms()
        self._holds = (self._held > 0).astype(np.float32)
        self.dot = self._held * self._query @ self._by_channel
        self.cosine = self.dot / (np.sqrt(self.mass * self.query_mass) + TINY)
        self.query_covered = self._holds * self._query**2 @ self._by_channel / (self.query_mass + TINY)
        self.member_covered = self._held**2 @ self._by_channel / (self.mass + TINY)
        self.terms_shared = self._holds @ self._by_channel
        self.query_missing, self.member_missing = self._missing()
        self.copied = self._copied()

    def best(self, table: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(table, self.starts)

    def total(self, table: np.ndarray) -> np.ndarray:
        return np.add.reduceat(table, self.starts)

    def of_report(self, channel: Channel) -> tuple[np.ndarray, np.ndarray]:
        """Its terms in one channel, and their weights."""
        kept = self._query_channels == channel
        return self._query_terms[kept], self._query[kept]

    def of_members(self, channel: Channel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their terms in one channel, the weights, and whose each is."""
        kept = np.flatnonzero(self._channels == channel)
        return self._terms[kept], self._weights[kept], self._owner[kept]

    def first_by(self, scores: np.ndarray) -> np.ndarray:
        """The row of each group's member with the highest score."""
        return np.lexsort((-scores, self.group_of))[self.starts]

    def centroids(self) -> np.ndarray:
        """Each group's sum of unit vectors, folded into a short signed sketch per channel."""
        unit = self._weights / (np.sqrt(self.mass).ravel() + TINY)[self._cells]
        signed = unit * ((self._terms >> 16 & 2).astype(np.float32) - 1)
        slots = (self.group_of[self._owner] * CHANNELS + self._channels) * _SKETCH + (
            self._terms & _SKETCH - 1
        )
        shape = (len(self.counts), CHANNELS, _SKETCH)
        return np.bincount(slots, signed, int(np.prod(shape))).reshape(shape)

    def _missing(self) -> tuple[np.ndarray, np.ndarray]:
        """The heaviest term that only the report has, and only the member, over the heaviest that it has."""
        ours, theirs = np.zeros_like(self.mass), np.zeros_like(self.mass)
        starts = np.flatnonzero(np.diff(self._query_channels, prepend=-1))
        lacking = np.maximum.reduceat(self._query * (1 - self._holds), starts, axis=1)
        ours[:, self._query_channels[starts]] = lacking / (np.maximum.reduceat(self._query, starts) + TINY)
        starts = np.flatnonzero(np.diff(self._cells, prepend=-1))
        lacking = np.maximum.reduceat(self._weights * ~self._shared, starts)
        theirs.flat[self._cells[starts]] = lacking / (np.maximum.reduceat(self._weights, starts) + TINY)
        return ours, theirs

    def exclusive(self) -> np.ndarray:
        """The share of the report that each group covers, counting most what few other groups cover."""
        support = self.total(self._holds) / self.counts[:, None].astype(np.float32)
        return (
            support
            * (self._query**2 / (support.sum(axis=0) + 0.5))
            @ self._by_channel
            / (self.query_mass + TINY)
        )

    def _copied(self) -> np.ndarray:
        """The share of the report's passages in each member, and the other way round.

        A long report keeps only a sample of its passages, which is allowed for.
        """
        ours = self._query_terms[self._query_channels == Channel.PASSAGES]
        sizes = self.sizes[:, Channel.PASSAGES]
        ends = np.cumsum(self.sizes.ravel(), dtype=np.int64)[Channel.PASSAGES :: CHANNELS] - 1
        theirs_kept = np.where(sizes < MAX_TERMS, 1, (self._terms[ends] & HASH_MASK) / HASH_MASK)
        ours_kept = 1 if len(ours) < MAX_TERMS else (ours[-1] & HASH_MASK) / HASH_MASK
        forward = self.query_covered[:, Channel.PASSAGES] * np.maximum(1, ours_kept / theirs_kept)
        backward = self.member_covered[:, Channel.PASSAGES] * np.maximum(1, theirs_kept / ours_kept)
        return np.minimum(np.column_stack([forward, backward]), 1)

    def across(self, source: Channel, target: Channel) -> tuple[np.ndarray, np.ndarray]:
        """How much of the report's `source` is in each member's `target`, and the other way round."""
        prefix = np.uint32(target << CHANNEL_SHIFT)
        ours = np.flatnonzero(self._query_channels == source)
        wanted = self._query_terms[ours] & HASH_MASK | prefix
        columns = np.minimum(self._query_terms.searchsorted(wanted), len(self._query_terms) - 1)
        forward = self._holds[:, columns] @ (self._query[ours] ** 2 * (self._query_terms[columns] == wanted))
        theirs = np.flatnonzero(self._channels == source)
        found = contains(self._query_terms, self._terms[theirs] & HASH_MASK | prefix)
        backward = np.bincount(self._owner[theirs], self._weights[theirs] ** 2 * found, len(self.members))
        return forward / (self.query_mass[source] + TINY), backward / (self.mass[:, source] + TINY)

    def _per_cell(self, values: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(self._cells, values, len(self.members) * CHANNELS)
        return sums.reshape(-1, CHANNELS).astype(np.float32)

    def _members_on_query_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each member's weight for each of the report's terms, and which of the members' terms those are."""
        found, columns = locate(self._query_terms, self._terms)
        held = np.zeros((len(self.members), len(self._query_terms)), np.float32)
        held[self._owner[found], columns] = self._weights[found]
        shared = np.zeros(len(self._terms), bool)
        shared[found] = True
        return held, shared
