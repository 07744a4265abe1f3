"""Matches each report against the findings of one program."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from triage.dedup.facts import IDENTICAL
from triage.dedup.features import FORMAT, Features, extract
from triage.dedup.index import Index
from triage.dedup.model import Model, shipped
from triage.dedup.semantic import Embedder, configured
from triage.dedup.signals import Signals, measure
from triage.dedup.types import Candidate, Document, Outcome

__all__ = ["DEFAULT_THRESHOLD", "Engine", "Features"]

DEFAULT_THRESHOLD = 0.9
SUGGESTIONS = 5
_WORTH_SHOWING = 0.0002
_IDENTICAL_PROBABILITY = 0.999
_BARRED_PROBABILITY = 0.85


class Engine:
    """By default it uses the shipped model, with embeddings if the operator has turned them on."""

    def __init__(self, model: Model | None = None, embedder: Embedder | None = None) -> None:
        self._embedder = embedder if model else configured()
        self.model = model or shipped(semantic=self._embedder is not None)
        self.features_version = f"{FORMAT}+{self._embedder.version}" if self._embedder else str(FORMAT)
        self._index = Index(self.model.background)

    def __contains__(self, report_id: str) -> bool:
        return report_id in self._index

    def extract(self, document: Document) -> Features:
        features = extract(document)
        return replace(features, embedding=self._embedder.embed(document)) if self._embedder else features

    def add(self, features: Features, *, group: str, confirmed: bool) -> None:
        """Index a report, or its new text. `confirmed` is false while its link waits for a person."""
        self._index.add(features, group=group, confirmed=confirmed)

    def move(self, report_id: str, *, group: str, confirmed: bool) -> None:
        self._index.move(report_id, group=group, confirmed=confirmed)

    def match(
        self, features: Features, *, threshold: float | None = None, exclude: Collection[str] = ()
    ) -> Outcome:
        signals = self.measure(features, exclude=exclude)
        return self.judge(signals, threshold=threshold) if signals else Outcome([], None)

    def measure(
        self, features: Features, *, exclude: Collection[str] = (), exhaustive: bool = False
    ) -> Signals | None:
        """None if no indexed report has anything in common with this one."""
        with self._index.shortlist(features, exclude=exclude, exhaustive=exhaustive) as shortlist:
            return measure(shortlist) if shortlist.groups else None

    def judge(self, signals: Signals, *, threshold: float | None = None) -> Outcome:
        learned = self.model.probabilities(signals.table(), signals.kinship)
        barred = signals.facts.barred()
        chances = np.where(barred, learned * _BARRED_PROBABILITY, learned * _IDENTICAL_PROBABILITY)
        chances[signals.facts.reasons[IDENTICAL]] = _IDENTICAL_PROBABILITY
        rows = [
            row for row in np.lexsort((-learned, -chances))[:SUGGESTIONS] if chances[row] >= _WORTH_SHOWING
        ]
        candidates = [
            Candidate(entry.group, entry.features.id, round(float(chances[row]), 4), signals.facts.about(row))
            for row in rows
            for entry in [signals.shown[row]]
        ]
        needed = DEFAULT_THRESHOLD if threshold is None else threshold
        sure = bool(rows) and not barred[rows[0]] and candidates[0].probability >= needed
        return Outcome(candidates, candidates[0] if sure else None)
