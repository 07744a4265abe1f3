"""Moving the clock, and doing what the sweep would do meanwhile."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from tests.support.cast import START
from triage.workflows.housekeeping import housekeeping_run, programs_needing_housekeeping


class Watch:
    def __init__(self, traveller):
        self._traveller = traveller

    def sweep(self):
        while waiting := programs_needing_housekeeping():
            for program_id in waiting:
                housekeeping_run(program_id)

    def advance(self, **length):
        self._traveller.move_to(timezone.now() + timedelta(**length))
        self.sweep()


@pytest.fixture
def watch():
    """Stops the clock at START, a Monday at 09:00. Submit reports with `submitted_at=timezone.now()`."""
    with time_machine.travel(START, tick=False) as traveller:
        yield Watch(traveller)


def fresh(cast, *args, **fields):
    """A finding whose report was submitted just now."""
    return cast.finding(*args, submitted_at=timezone.now(), **fields)
