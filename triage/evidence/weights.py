"""How signals move a report in the queue."""

from collections.abc import Iterable
from math import prod

from triage.evidence.signals import Kind

WEIGHTS: dict[str, float] = {Kind.PROOF: 1.15, Kind.NO_EVIDENCE: 0.8, Kind.PLACEHOLDER: 0.75}
"""Only signals that tell valid reports from invalid ones. `benchmarks/evidence_signals.py` checks this."""
LOWEST, HIGHEST = 0.6, 1.25
"""Signals order reports of like severity. They must not bury a critical one under a low one."""


def weight_of(kinds: Iterable[str]) -> float:
    return round(min(max(prod(WEIGHTS.get(kind, 1.0) for kind in kinds), LOWEST), HIGHEST), 3)
