"""Who writes when: one lock for each program and, on SQLite, a queue in which webhooks go first.

SQLite has one writer and no queue: whoever waits sleeps ever longer, and newcomers take the lock meanwhile.
So waiting is done here, at two file locks. Webhooks share one on the data folder while they wait or write.
Any other writer takes the writer's lock, and only after letting waiting webhooks through.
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

from triage.programs.models import Program

PATIENCE_SECONDS = 0.15
"""How long a writer lets webhooks through. Without a limit, a flood would stop all else."""
QUEUE_SECONDS = 1.0
POLL_SECONDS = 0.002
# A writer that waits for SQLite tries again at least every 25 ms during its first 128 ms.
BATCH_SECONDS = 0.08
GAP_SECONDS = 0.027

_front_of_webhooks = threading.Lock()


@contextmanager
def program_lock(program_id: int) -> Iterator[Program]:
    """A transaction with the one lock for all of a program's writes, so they cannot race or deadlock.

    The lock lets rows that merely point at the program be inserted, so webhooks never wait for it.
    """
    with queued_atomic():
        yield Program.objects.select_for_update(no_key=True).get(pk=program_id)


@contextmanager
def queued_atomic() -> Iterator[None]:
    """A transaction that starts after the one before it, and after the webhooks which that one delayed."""
    with ExitStack() as lock:
        queued = connection.vendor == "sqlite" and not connection.in_atomic_block
        if queued:
            _queue_for(lock.enter_context(_writer_lock()))
        with transaction.atomic():
            if queued:
                transaction.on_commit(lock.close)  # Before the other callbacks, which may write.
            yield


@contextmanager
def webhook_priority() -> Iterator[None]:
    """Around a webhook's write, which then goes ahead of the writers that wait."""
    with ExitStack() as locks:
        if connection.vendor == "sqlite":
            fcntl.flock(locks.enter_context(_opened(settings.BOUNTY_HOME)), fcntl.LOCK_SH)
            if _front_of_webhooks.acquire(timeout=QUEUE_SECONDS):
                locks.callback(_front_of_webhooks.release)
                _wait_until_free(locks.enter_context(_writer_lock()), fcntl.LOCK_SH, QUEUE_SECONDS)
        yield


class Batcher:
    """Splits a long job into short transactions, so that webhooks and reviewers can write in between."""

    LARGEST = 200

    def __init__(self) -> None:
        self.size = 10
        """How many items are likely to fit in the next transaction."""
        self._free_since = 0.0

    @contextmanager
    def take(self, items: int) -> Iterator[None]:
        """One transaction, for this many items."""
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(0.0, self._free_since + GAP_SECONDS - time.monotonic()))
        with queued_atomic():
            started = time.monotonic()
            yield
        self._free_since = time.monotonic()
        fitting = items * BATCH_SECONDS / max(self._free_since - started, 1e-6)
        self.size = max(5, min(round(fitting), self.size * 2, self.LARGEST))


def _queue_for(writer_lock: int) -> None:
    deadline = time.monotonic() + QUEUE_SECONDS
    with _opened(settings.BOUNTY_HOME) as folder:
        while time.monotonic() < deadline:
            _wait_until_free(writer_lock, fcntl.LOCK_SH, QUEUE_SECONDS)
            _wait_until_free(folder, fcntl.LOCK_EX, PATIENCE_SECONDS)
            if _try_lock(writer_lock):
                return


def _writer_lock() -> AbstractContextManager[int]:
    return _opened(settings.BOUNTY_HOME / "turn.lock", os.O_CREAT)


@contextmanager
def _opened(path: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait_until_free(descriptor: int, kind: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not _try_lock(descriptor, kind) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    fcntl.flock(descriptor, fcntl.LOCK_UN)
