"""Matches each report against the findings of one program."""

import math
from collections import defaultdict
from collections.abc import Collection

from triage.dedup.features import Features, extract
from triage.dedup.types import Candidate, Document, Outcome

__all__ = ["DEFAULT_THRESHOLD", "Engine", "Features"]

DEFAULT_THRESHOLD = 0.9


class Engine:
    features_version = "0"

    def __init__(self) -> None:
        self._features: dict[str, Features] = {}
        self._groups: dict[str, str] = {}
        self._postings: dict[str, set[str]] = defaultdict(set)

    def __contains__(self, report_id: str) -> bool:
        return report_id in self._features

    def extract(self, document: Document) -> Features:
        return extract(document)

    def add(self, features: Features, *, group: str, confirmed: bool) -> None:
        if features.id in self:
            for term in self._features[features.id].counts:
                self._postings[term].discard(features.id)
        self._features[features.id] = features
        self._groups[features.id] = group
        for term in features.counts:
            self._postings[term].add(features.id)

    def move(self, report_id: str, *, group: str, confirmed: bool) -> None:
        self._groups[report_id] = group

    def match(
        self, features: Features, *, threshold: float | None = None, exclude: Collection[str] = ()
    ) -> Outcome:
        query = self._vector(features)
        overlap: dict[str, float] = dict.fromkeys(self._features, 0.0)
        for term, weight in query.items():
            for other in self._postings.get(term, ()):
                overlap[other] += weight
        eligible = [o for o in overlap if overlap[o] and o != features.id and self._groups[o] not in exclude]
        best: dict[str, Candidate] = {}
        for other in sorted(eligible, key=lambda o: -overlap[o])[:30]:
            cosine = sum(w * query.get(term, 0) for term, w in self._vector(self._features[other]).items())
            group, probability = self._groups[other], 1 / (1 + math.exp(12 * (0.5 - cosine)))
            if group not in best or probability > best[group].probability:
                best[group] = Candidate(group, other, probability)
        candidates = sorted(best.values(), key=lambda c: -c.probability)[:5]
        needed = DEFAULT_THRESHOLD if threshold is None else threshold
        return Outcome(
            candidates, candidates[0] if candidates and candidates[0].probability >= needed else None
        )

    def _vector(self, features: Features) -> dict[str, float]:
        total = len(self._features) + 2
        weights = {
            term: (1 + math.log(count)) * (1 + math.log(total / (1 + len(self._postings.get(term, ())))))
            for term, count in features.counts.items()
        }
        norm = math.hypot(*weights.values()) or 1
        return {term: weight / norm for term, weight in weights.items()}
