"""Finds the pairs of reports that are worth comparing, at a cost per report that has a ceiling."""

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.cluster import MiniBatchKMeans
from sklearn.neighbors import NearestNeighbors

from triage.dedup.features import Channel
from triage.dedup.stacking.sparse import heaviest, rows_of
from triage.dedup.stacking.vectors import Vectors

LIKENESS = {
    Channel.GIST: 1.0,
    Channel.WORDS: 0.4,
    Channel.TITLE: 0.15,
    Channel.OPENING: 0.2,
    Channel.FIX: 0.1,
    Channel.FUNCTIONS: 0.1,
    Channel.LINES: 0.1,
    Channel.FRAMES: 0.1,
    Channel.ROUTES: 0.1,
    Channel.ROUTE_PARTS: 0.1,
    Channel.PARAMETERS: 0.05,
    Channel.ADVISORIES: 0.1,
    Channel.WEAKNESSES: 0.1,
    Channel.TOPICS: 0.1,
}
NEIGHBOURS = 30
_NEIGHBOURS_BY_MEANING = 20
_QUERY_TERMS, _POSTINGS = 120, 300
_BLOCK = 500
_CELL = 2000


def candidate_pairs(vectors: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, the lower row first."""
    found = [_by_terms(vectors.blend(LIKENESS)), *_by_meaning(vectors.meanings[-1])]
    rows, others = (np.concatenate(side).astype(np.int64) for side in zip(*found, strict=True))
    keys = np.minimum(rows, others) * vectors.count + np.maximum(rows, others)
    return np.divmod(np.unique(keys[rows != others]), vectors.count)


def _by_terms(likeness: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """A report asks with its heaviest terms, and a term answers with the reports that it weighs most in."""
    queries, postings = heaviest(likeness, _QUERY_TERMS), heaviest(likeness.T.tocsr(), _POSTINGS)
    starts = range(0, likeness.shape[0], _BLOCK)
    nearest = vstack([heaviest(queries[at : at + _BLOCK] @ postings, NEIGHBOURS + 1) for at in starts], "csr")
    return rows_of(nearest), nearest.indices


def _by_meaning(embeddings: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    found = []
    for rows in _cells(embeddings):
        search = NearestNeighbors(n_neighbors=min(len(rows), _NEIGHBOURS_BY_MEANING + 1), algorithm="brute")
        nearest = search.fit(embeddings[rows]).kneighbors(embeddings[rows], return_distance=False)
        found.append((np.repeat(rows, nearest.shape[1]), rows[nearest].ravel()))
    return found


def _cells(embeddings: np.ndarray) -> list[np.ndarray]:
    """Rows of like meaning, in sets that are small enough to search in full."""
    rows = np.arange(len(embeddings))
    if len(rows) <= _CELL:
        return [rows]
    labels = MiniBatchKMeans(2 * len(rows) // _CELL, n_init=1, random_state=0).fit_predict(embeddings)
    cells = [rows[labels == label] for label in np.unique(labels)]
    return [cell[at : at + _CELL] for cell in cells for at in range(0, len(cell), _CELL)]
