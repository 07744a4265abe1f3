import numpy as np
import pytest

from triage.dedup.postings import Postings


@pytest.mark.parametrize("full", [4, 1000], ids=["as in loading", "as in matching"])
def test_scores_are_the_dot_products_however_rows_came_and_went(monkeypatch, full):
    monkeypatch.setattr("triage.dedup.postings._PENDING_LIMIT", full)
    rng, postings, dense = np.random.default_rng(0), Postings(), np.zeros((300, 50))
    every, query = np.arange(50, dtype=np.uint32), rng.random(50)
    for row in range(300):
        terms = np.flatnonzero(rng.random(50) < 0.2).astype(np.uint32)
        dense[row, terms] = weights = rng.integers(1, 255, len(terms), np.uint8)
        postings.add(row, terms, weights)
        if row % 11 == 10:
            postings.remove(row - 5, every)
            dense[row - 5] = 0
    assert np.allclose(postings.scores(every, query, rows=300, budget=None), dense @ query)


def test_a_budget_is_spent_on_the_rarest_terms():
    postings, one = Postings(), np.ones(2, np.uint8)
    for row in range(100):
        postings.add(row, np.array([0, 1 + row], np.uint32), one)
    scores = postings.scores(np.array([0, 8], np.uint32), np.ones(2), rows=100, budget=10)
    assert np.flatnonzero(scores).tolist() == [7]
