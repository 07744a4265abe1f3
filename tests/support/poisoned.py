"""Settings for an installation whose matcher fails on two marked reports: one raises, one kills it."""

import os
import signal

from bounty.settings import *  # noqa: F403
from tests.support.streams import POISONS
from triage.dedup.engine import Engine

RAISES, KILLS = POISONS
_extract = Engine.extract


def _poisoned(engine, document):
    if document.title == KILLS:
        os.kill(os.getpid(), signal.SIGKILL)
    if document.title == RAISES:
        raise RecursionError
    return _extract(engine, document)


Engine.extract = _poisoned
