"""All that stacking keeps of a backlog's texts: the likely pairs, and what is needed to compare clusters."""

import numpy as np

from triage.dedup.stacking.overrules import PairFacts, places_of
from triage.dedup.stacking.vectors import Vectors

_ALWAYS_KEPT, _HOPELESS = 12, 0.02


class Graph:
    """Reports are rows. Each edge has a probability that its two reports are one bug."""

    def __init__(
        self, vectors: Vectors, first: np.ndarray, second: np.ndarray, chances: np.ndarray, facts: PairFacts
    ) -> None:
        self.count = vectors.count
        self.first, self.second, self.facts = first, second, facts
        self.chances = np.where(facts.identical, np.float32(1), chances)
        self.places = places_of(vectors)
