"""The probabilities at which a report is linked with no person involved."""

DEFAULT_THRESHOLD = 0.95
"""A step above the lowest at which cross-validation gives 97.5% right links and buries at most 1.5%."""
LOWEST_THRESHOLD = 0.5
