"""The probabilities at which a report is linked with no person involved."""

DEFAULT_THRESHOLD = 0.9
LOWEST_THRESHOLD = 0.5
