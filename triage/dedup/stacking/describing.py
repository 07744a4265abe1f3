"""Turns clusters into stacks: the order of their members, and what else a reviewer should see beside them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from triage.dedup.stacking.clusters import Cluster, claims_of, labels_of, link_chances
from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.links import Links
from triage.dedup.stacking.model import Network
from triage.dedup.stacking.sparse import heaviest
from triage.dedup.stacking.types import Group, Stack

NEARBY, SIMILAR = 10, 3
_WORTH_A_ROW, _WORTH_NAMING = 0.001, 0.05
_ONWARD = 0.5


class _Offer(NamedTuple):
    """Reports of another cluster that may be this bug."""

    chance: float
    cluster: int
    rows: list[int]
    whole: bool


class Description:
    def __init__(
        self, graph: Graph, groups: Sequence[Group], clusters: Sequence[Cluster], network: Network
    ) -> None:
        self._ids, self._groups, self._clusters = graph.profiles.ids, groups, clusters
        row_of = {name: row for row, name in enumerate(self._ids)}
        self._waiting = [sorted(cluster.groups - {cluster.decided}) for cluster in clusters]
        rows = [[row_of[name] for at in numbers for name in groups[at].reports] for numbers in self._waiting]
        links = Links(graph, labels_of(clusters, graph.count))
        accompanied = np.array(
            [row for each in rows for row in each if links.sizes[links.labels[row]] > 1], int
        )
        claims = claims_of(graph, clusters, np.sort(accompanied), network)
        own = links.labels[claims.rows] == claims.clusters
        self._fit = np.ones(graph.count)
        self._fit[accompanied] = 0
        self._fit[claims.rows[own]] = claims.chances[own]
        self._rows = [sorted(each, key=lambda row: (-self._fit[row], row)) for each in rows]

        self._offers: dict[int, list[_Offer]] = defaultdict(list)
        open_ = np.array([bool(each) for each in rows])
        chances = link_chances(links, network, open_[links.small] | open_[links.large])
        reach = _reach(links, chances).tocoo()
        shown = reach.data > _WORTH_A_ROW
        for one, other, chance in zip(
            *(each[shown].tolist() for each in (*reach.coords, reach.data)), strict=True
        ):
            self._offers[one].append(_Offer(chance, other, self._rows[other], whole=True))
        for row, at, chance in zip(*(each[~own].tolist() for each in claims), strict=True):
            doubt = chance * (1 - self._fit[row]) / (1 - chance * self._fit[row] + 1e-3)
            if doubt > _WORTH_A_ROW:
                self._offers[at].append(_Offer(doubt, int(links.labels[row]), [row], whole=False))

    def stacks(self, *, sequential: bool) -> list[Stack]:
        """The largest first, and of one size those that are likeliest to bring other reports along."""
        order = sorted(
            (at for at, rows in enumerate(self._rows) if rows),
            key=lambda at: (
                -len(self._rows[at]),
                -sum(each.chance for each in self._offers[at] if each.whole),
            ),
        )
        stacks = []
        met: set[int] = set()
        for at in order:
            stacks.append(self._stack(at, met))
            if sequential:
                met.add(at)
        return stacks

    def _stack(self, at: int, met: set[int]) -> Stack:
        cluster, ids = self._clusters[at], self._ids
        offers = [
            offer
            for offer in sorted(self._offers[at], reverse=True)
            if cluster.apart.isdisjoint(self._clusters[offer.cluster].groups)
        ]
        similar = [
            (self._groups[decided].id, round(offer.chance, 4))
            for offer in offers
            if offer.whole
            and offer.chance > _WORTH_NAMING
            and (decided := self._clusters[offer.cluster].decided) is not None
        ]
        nearby = _nearby([each for each in offers if each.rows and not (each.whole and each.cluster in met)])
        return Stack(
            groups=[self._groups[number].id for number in self._waiting[at]],
            decided=None if cluster.decided is None else self._groups[cluster.decided].id,
            reports=[ids[row] for row in self._rows[at]],
            fit={ids[row]: round(float(self._fit[row]), 4) for row in self._rows[at]},
            nearby=[ids[row] for row in nearby],
            similar=similar[:SIMILAR],
        )


def _reach(links: Links, chances: np.ndarray) -> csr_array:
    """Each link's probability, raised by neighbours in common: two tellings may meet only in a third."""
    count = len(links.sizes)
    direct = csr_array((chances, (links.small, links.large)), shape=(count, count))
    direct = (direct + direct.T).tocsr()
    near = heaviest(direct, 2 * NEARBY)
    onward = near @ (diags_array(_ONWARD / (near.sum(axis=1) + 0.01)) @ near)
    onward = (onward - diags_array(onward.diagonal())).tocsr()
    return heaviest((direct + onward - direct.multiply(onward)).tocsr(), 4 * NEARBY)


def _nearby(offers: Sequence[_Offer]) -> list[int]:
    """A screen is saved only if all of another stack is shown, so its rows share its probability."""
    chosen: dict[int, float] = {}
    for offer in sorted(offers, key=lambda offer: -offer.chance / len(offer.rows)):
        fresh = [row for row in offer.rows if row not in chosen]
        room = NEARBY - len(chosen)
        if not room:
            break
        chosen |= dict.fromkeys(fresh if len(fresh) <= room else fresh[:1], offer.chance)
    return sorted(chosen, key=lambda row: -chosen[row])
