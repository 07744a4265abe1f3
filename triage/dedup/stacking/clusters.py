"""Merges groups into clusters, round by round, without ever joining what must stay apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.links import Links
from triage.dedup.stacking.overrules import elsewhere


@dataclass(eq=False)
class Cluster:
    """`groups`, `decided` and `apart` are numbers of groups."""

    groups: set[int]
    rows: list[int]
    decided: int | None
    apart: set[int] = field(default_factory=set)
    """Groups that a person ruled apart from one of these."""
    refilled: set[int] = field(default_factory=set)
    """Groups that hold one of these reports' forms, filled in for another place."""
    places: dict[int, set[int]] = field(default_factory=dict)

    def may_join(self, other: "Cluster", *, about_code: bool, same_place: bool) -> bool:
        return (
            (self.decided is None or other.decided is None)
            and self.apart.isdisjoint(other.groups)
            and self.refilled.isdisjoint(other.groups)
            and (same_place or not elsewhere(self.places, other.places, about_code=about_code))
        )

    def absorb(self, other: "Cluster") -> None:
        self.groups |= other.groups
        self.rows += other.rows
        self.decided = other.decided if self.decided is None else self.decided
        self.apart |= other.apart
        self.refilled |= other.refilled
        self.name(other.places)

    def name(self, places: dict[int, set[int]]) -> None:
        for channel, columns in places.items():
            self.places.setdefault(channel, set()).update(columns)


def labels_of(clusters: Sequence[Cluster], count: int) -> np.ndarray:
    """Each report's cluster, or -1."""
    labels = np.full(count, -1)
    sizes = [len(cluster.rows) for cluster in clusters]
    labels[[row for cluster in clusters for row in cluster.rows]] = np.repeat(np.arange(len(sizes)), sizes)
    return labels


def starting_clusters(
    graph: Graph, rows: Sequence[list[int]], decided: Sequence[bool], apart: Iterable[tuple[int, int]]
) -> list[Cluster]:
    """One for each group."""
    clusters = [
        Cluster({number}, list(members), number if decided[number] else None)
        for number, members in enumerate(rows)
    ]
    for cluster in clusters:
        for row in cluster.rows:
            cluster.name(graph.profiles.places[row])
    for one, other in apart:
        clusters[one].apart.add(other)
        clusters[other].apart.add(one)
    labels, refilled = labels_of(clusters, graph.count), graph.facts.refilled
    for one, other in zip(
        *(labels[side[refilled]].tolist() for side in (graph.first, graph.second)), strict=True
    ):
        if min(one, other) >= 0:
            clusters[one].refilled.add(other)
            clusters[other].refilled.add(one)
    return clusters


def merge(clusters: Sequence[Cluster], links: Links, chances: np.ndarray, least: float) -> list[Cluster]:
    """One round, the likeliest links first. A cluster either joins a larger one or takes others in.

    So no chain forms within a round, on the strength of scores that the first merge has outdated.
    """
    joined: set[int] = set()
    hosts: set[int] = set()
    waiting: set[int] = set()
    likely = np.flatnonzero(chances >= least)
    likely = likely[np.argsort(-chances[likely], kind="stable")]
    columns = (links.small, links.large, links.about_code, links.same_place)
    sizes = links.sizes.tolist()
    for one, other, about_code, same_place in zip(*(each[likely].tolist() for each in columns), strict=True):
        host, guest = (
            (other, one) if (sizes[other], other in hosts) > (sizes[one], one in hosts) else (one, other)
        )
        if guest in joined or guest in hosts or guest in waiting:
            continue
        if not clusters[host].may_join(clusters[guest], about_code=about_code, same_place=same_place):
            continue
        if host in joined:
            waiting.add(guest)  # Its best link has moved, and it must not settle for its second best.
            continue
        clusters[host].absorb(clusters[guest])
        hosts.add(host)
        joined.add(guest)
    return [cluster for number, cluster in enumerate(clusters) if number not in joined]
