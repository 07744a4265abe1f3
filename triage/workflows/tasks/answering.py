"""How a worker answers the doorbell: one turn at a time for each task and ids, however often they ring.

A turn reads its work from the database, so it answers every ring that was sent before it began. Those are
dropped as they come up, which leaves a busy program one place in the queue, like any other. Nothing is
marked as queued, so there is nothing to go stale when the broker is emptied or a worker is killed.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from celery import Task, shared_task

from triage.programs.doorbell import EXPIRY_SECONDS, Ring, ring
from triage.workflows.health import worker_beat

Turn = Callable[..., bool]
"""Does a short stretch of work, and returns whether more is left."""


class _Turns:
    """This process's turns. Between processes, each workflow's lease keeps them apart."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._began: dict[Ring, float] = {}
        self._running: set[Ring] = set()
        self._rung_meanwhile: set[Ring] = set()

    def begin(self, item: Ring, rung_at: float | None) -> bool:
        with self._guard:
            now = time.time()
            # A time in the future means that the clock was set back.
            self._began = {each: at for each, at in self._began.items() if 0 <= now - at < EXPIRY_SECONDS}
            if rung_at is not None and rung_at < self._began.get(item, 0):
                return False
            if item in self._running:
                self._rung_meanwhile.add(item)
                return False
            self._running.add(item)
            self._began[item] = now
            return True

    def end(self, item: Ring) -> bool:
        """Returns whether it rang during the turn, which may have been too late to be seen."""
        with self._guard:
            again = item in self._rung_meanwhile
            self._running.discard(item)
            self._rung_meanwhile.discard(item)
            return again


_turns = _Turns()


def answers(name: str) -> Callable[[Turn], "Task[..., None]"]:
    """Make `turn` the task that `ring(name, *ids)` calls. With more to do, it queues again."""

    def register(turn: Turn) -> "Task[..., None]":
        @shared_task(name=name, bind=True)
        def answer(task: "Task[Any, Any]", *ids: int, rung_at: float | None = None) -> None:
            if not _turns.begin((name, ids), rung_at):
                return
            more = False
            try:
                more = turn(*ids)
            finally:
                if _turns.end((name, ids)) or more:
                    ring(name, *ids)
            if more and (queue := (task.request.delivery_info or {}).get("routing_key")):
                worker_beat(queue)  # Behind many busy programs, its heartbeats would expire unheard.

        return answer

    return register
