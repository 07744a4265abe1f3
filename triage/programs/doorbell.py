"""Telling workers that there is work. The work itself is in the database, so a lost ring costs only time."""

import atexit
import logging
import os
import threading
import time
from functools import cache

from celery import current_app
from django.db import transaction

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2
EXPIRY_SECONDS = 60

Ring = tuple[str, tuple[int, ...]]


def ring(task: str, *ids: int) -> None:
    """Queue `task` once the current transaction commits. Never waits for the broker, and never fails."""
    transaction.on_commit(lambda: _ringer(os.getpid()).add((task, ids)))


class _Ringer:
    """Sends from its own thread, and folds equal rings that come within one pause into one."""

    def __init__(self) -> None:
        self._pending: dict[Ring, None] = {}
        self._guard = threading.Lock()
        self._sending = threading.Lock()
        self._wake = threading.Event()
        threading.Thread(target=self._run, name="doorbell", daemon=True).start()
        atexit.register(self._send)

    def add(self, item: Ring) -> None:
        with self._guard:
            self._pending[item] = None
        self._wake.set()

    def _run(self) -> None:
        while self._wake.wait():
            self._wake.clear()
            self._send()
            time.sleep(PAUSE_SECONDS)

    def _send(self) -> None:
        with self._sending:
            with self._guard:
                batch, self._pending = self._pending, {}
            try:
                for task, ids in batch:
                    current_app.send_task(task, args=ids, expires=EXPIRY_SECONDS, ignore_result=True)
            except Exception as error:
                logger.warning("The broker took no task (%s); the sweep will retry.", type(error).__name__)


@cache
def _ringer(_pid: int) -> _Ringer:
    """One per process: a thread does not survive a fork."""
    return _Ringer()
