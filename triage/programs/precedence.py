"""On SQLite, webhooks write first.

SQLite has one writer and no queue: whoever waits sleeps ever longer, and busy workers take the lock again
meanwhile. So a webhook shows that it is waiting, by a shared lock on the data folder, and others hold back.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

PATIENCE_SECONDS = 0.15
POLL_SECONDS = 0.002


@contextmanager
def _folder() -> Iterator[int]:
    descriptor = os.open(settings.BOUNTY_HOME, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def going_first() -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
        return
    with _folder() as folder:
        fcntl.flock(folder, fcntl.LOCK_SH)
        yield


def give_way() -> None:
    """Before a transaction: wait until no webhook does, but never so long that a flood stops all else."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    deadline = time.monotonic() + PATIENCE_SECONDS
    with _folder() as folder:
        while time.monotonic() < deadline:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(POLL_SECONDS)
            else:
                return
