"""Long jobs write in short turns, so that webhooks and reviewers get theirs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from triage.programs.precedence import atomic_in_turn

# A writer that waits for SQLite tries again at least every 25 ms during its first 128 ms.
TURN_SECONDS = 0.08
GAP_SECONDS = 0.027


class Turns:
    LARGEST = 200

    def __init__(self) -> None:
        self.size = 10
        """How many items are likely to fit in the next turn."""
        self._free_since = 0.0

    @contextmanager
    def take(self, items: int) -> Iterator[None]:
        """One transaction, for this many items."""
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(0.0, self._free_since + GAP_SECONDS - time.monotonic()))
        with atomic_in_turn():
            started = time.monotonic()
            yield
        self._free_since = time.monotonic()
        fitting = items * TURN_SECONDS / max(self._free_since - started, 1e-6)
        self.size = max(5, min(round(fitting), self.size * 2, self.LARGEST))
