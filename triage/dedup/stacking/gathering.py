"""Decides which clusters merge, and how surely each report belongs where it ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from triage.dedup.stacking.clusters import Cluster, labels_of, merge
from triage.dedup.stacking.graph import Graph
from triage.dedup.stacking.links import Links, log_odds
from triage.dedup.stacking.model import Network
from triage.dedup.stacking.sparse import dots, ranks, with_data

SURE_ROUNDS = (0.98, 0.96)
"""The mean probability of their pairs at which clusters merge without asking the link model."""
ROUNDS = (0.95, 0.9, 0.85, 0.8, 0.7)
THRESHOLD = 0.66
_PAIRS_SHARE, _PAIRS_BIAS = 0.4, 0.5
"""The two networks err differently, so a link's log odds are a blend of both."""
_SMALL_HOST = 0.7
"""Log odds off a merge of two lone reports, which would hide a whole bug if wrong, and fit in `nearby`."""
_FLOOD = 0.6
"""Where a smaller share of the reports seem to have a duplicate, the odds of a merge fall in proportion."""
_CROWD = 0.6
"""The only floods in the training data are about source code, so elsewhere the networks doubt a crowd."""
_LAST_ROUNDS = 5
_PASSES = 3


class Claims(NamedTuple):
    """The probability that each report, taken alone, is the bug of a cluster: its own or another."""

    rows: np.ndarray
    clusters: np.ndarray
    chances: np.ndarray


def link_chances(links: Links, network: Network, chosen: np.ndarray) -> np.ndarray:
    """Zero for the links that `chosen` does not mark."""
    chances = np.zeros(len(chosen))
    if chosen.any():
        odds = log_odds(network.probabilities(links.table(chosen))) * (1 - _PAIRS_SHARE)
        chances[chosen] = expit(odds + (log_odds(links.average[chosen]) + _PAIRS_BIAS) * _PAIRS_SHARE)
    return chances


def gather(graph: Graph, clusters: list[Cluster], network: Network) -> list[Cluster]:
    """The surest merges come first, so that the doubtful ones are judged between clusters."""
    for least in SURE_ROUNDS:
        links = Links(graph, labels_of(clusters, graph.count))
        clusters = merge(clusters, links, np.maximum(links.average, links.identical), least)
    # A handful of reports says little about a program, so it starts out as a flood.
    quietness = np.log(np.clip(graph.repeated / _FLOOD + 5 / (graph.count + 5), 0.1, 1))
    for least in (*ROUNDS, *[THRESHOLD] * _LAST_ROUNDS):
        before, links = len(clusters), Links(graph, labels_of(clusters, graph.count))
        odds = log_odds(link_chances(links, network, links.plausible))
        if not graph.about_code:
            odds += _CROWD * np.log(np.maximum(_others_agreeing(links), 1))
        chances = expit(odds + quietness - _SMALL_HOST / np.sqrt(links.sizes[links.large]))
        clusters = merge(clusters, links, np.maximum(chances, links.identical), least)
        if least == THRESHOLD and len(clusters) == before:
            break
    return clusters


def _others_agreeing(links: Links) -> np.ndarray:
    """For each link, the further reports in its two clusters and in those that are likely to be both."""
    likely, count = links.average > 0.5, len(links.sizes)
    ends = (links.small[likely], links.large[likely])
    near = csr_array((np.ones(likely.sum(), np.float32), ends), shape=(count, count))
    near = (near + near.T).tocsr()
    between = dots(
        with_data(near, links.sizes[near.indices].astype(np.float32)), near, links.small, links.large
    )
    return between + links.sizes[links.small] + links.sizes[links.large] - 2


def taken_out(labels: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """In a few passes, some of `rows` and the labels with each of those in a new cluster of its own."""
    passes = ranks(labels[rows], np.zeros(len(rows))) % _PASSES
    for number in np.unique(passes):
        out, changed = rows[passes == number], labels.copy()
        changed[out] = labels.max() + 1 + np.arange(len(out))
        yield out, changed


def claims_of(graph: Graph, clusters: Sequence[Cluster], rows: np.ndarray, network: Network) -> Claims:
    """For `rows`, which are in clusters of several reports."""
    found = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for out, labels in taken_out(labels_of(clusters, graph.count), rows):
        links = Links(graph, labels)
        chosen = (links.small >= len(clusters)) & (links.large < len(clusters)) & links.plausible
        chances = np.maximum(link_chances(links, network, chosen), links.identical)
        found.append((out[links.small[chosen] - len(clusters)], links.large[chosen], chances[chosen]))
    return Claims(*map(np.concatenate, zip(*found, strict=True)))
