"""The probabilities at which a report is linked with no person involved."""

DEFAULT_THRESHOLD = 0.92
"""The lowest at which cross-validation gave 97.5% right links and buried at most 1.5% of originals."""
LOWEST_THRESHOLD = 0.5
