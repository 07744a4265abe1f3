"""On SQLite, webhooks write first.

SQLite has one writer and no queue: whoever waits sleeps ever longer, and newcomers take the lock meanwhile.
So waiting is done here, at two locks. Webhooks share one on the data folder while they wait or write. Any
other writer holds the turn, a lock on a file, and takes it only after letting waiting webhooks through.
This merely orders writers. SQLite keeps them apart, so every wait here can give up.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

PATIENCE_SECONDS = 0.15
"""How long a writer lets webhooks through. Without a limit, a flood would stop all else."""
QUEUE_SECONDS = 1.0
POLL_SECONDS = 0.002

_front_of_webhooks = threading.Lock()


@contextmanager
def _opened(path: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _turn() -> AbstractContextManager[int]:
    return _opened(settings.BOUNTY_HOME / "turn.lock", os.O_CREAT)


def _lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait_until_free(descriptor: int, kind: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not _lock(descriptor, kind) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def going_first() -> Iterator[None]:
    """Around a webhook's write."""
    with ExitStack() as held:
        if connection.vendor == "sqlite":
            fcntl.flock(held.enter_context(_opened(settings.BOUNTY_HOME)), fcntl.LOCK_SH)
            if _front_of_webhooks.acquire(timeout=QUEUE_SECONDS):
                held.callback(_front_of_webhooks.release)
                _wait_until_free(held.enter_context(_turn()), fcntl.LOCK_SH, QUEUE_SECONDS)
        yield


def _take(turn: int) -> None:
    deadline = time.monotonic() + QUEUE_SECONDS
    with _opened(settings.BOUNTY_HOME) as folder:
        while time.monotonic() < deadline:
            _wait_until_free(turn, fcntl.LOCK_SH, QUEUE_SECONDS)
            _wait_until_free(folder, fcntl.LOCK_EX, PATIENCE_SECONDS)
            if _lock(turn):
                return


@contextmanager
def atomic_in_turn() -> Iterator[None]:
    """A transaction that starts after the one before it, and after the webhooks which that one held up."""
    with ExitStack() as turn:
        queued = connection.vendor == "sqlite" and not connection.in_atomic_block
        if queued:
            _take(turn.enter_context(_turn()))
        with transaction.atomic():
            if queued:
                transaction.on_commit(turn.close)  # Before the other callbacks, which may write.
            yield
