"""Telling workers that there is work. The work itself is in the database, so a lost ring costs only time."""

import atexit
import logging
import os
import threading
import time
from functools import cache
from typing import Self

from celery import current_app
from django.db import transaction

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2
EXPIRY_SECONDS = 60

Ring = tuple[str, tuple[int, ...]]


def ring(task: str, *ids: int) -> None:
    """Queue `task` once the current transaction commits. Never waits for the broker, and never fails.

    The task is one made by `triage.workflows.tasks.answering.answers`.
    """
    transaction.on_commit(lambda: _ringer(os.getpid()).add((task, ids)))


class _Ringer:
    """Sends from its own thread. A ring goes out at once, and its repeats within one pause are folded."""

    def __init__(self) -> None:
        self._pending: dict[Ring, None] = {}
        self._sent_at: dict[Ring, float] = {}
        self._guard = threading.Lock()
        self._sending = threading.Lock()
        self._wake = threading.Event()

    def start(self) -> Self:
        threading.Thread(target=self._run, name="doorbell", daemon=True).start()
        atexit.register(self.send, pause=0)
        return self

    def add(self, item: Ring) -> None:
        with self._guard:
            if item not in self._pending:
                self._pending[item] = None
                self._wake.set()

    def _run(self) -> None:
        while True:
            self._wake.wait(PAUSE_SECONDS if self._pending else None)
            self._wake.clear()
            self.send(pause=PAUSE_SECONDS)

    def send(self, *, pause: float) -> None:
        with self._sending:
            now = time.monotonic()
            recent = {item: at for item, at in self._sent_at.items() if now - at < pause}
            with self._guard:
                batch = [item for item in self._pending if item not in recent]
                self._pending = {item: None for item in self._pending if item in recent}
            self._sent_at = recent | dict.fromkeys(batch, now)
            try:
                for task, ids in batch:
                    current_app.send_task(
                        task, ids, {"rung_at": time.time()}, expires=EXPIRY_SECONDS, ignore_result=True
                    )
            except Exception as error:
                logger.warning("The broker took no task (%s); the sweep will retry.", type(error).__name__)


@cache
def _ringer(_pid: int) -> _Ringer:
    """One per process: a thread does not survive a fork."""
    return _Ringer().start()
