"""Hypothesis, seeded and quick."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def text_of(*pieces):
    """Text made of these pieces and of noise, which gets further into a parser than noise alone."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)
