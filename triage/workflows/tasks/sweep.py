from typing import Any

from celery import current_app, shared_task
from celery.signals import worker_ready
from django.contrib.sessions.backends.db import SessionStore

from triage.findings.models import Report
from triage.programs.doorbell import ring
from triage.workflows.health import HEARTBEAT_SECONDS, WORKERS, worker_beat
from triage.workflows.tasks.answering import answers

SWEEPS = {"pipeline.sweep": 3, "pipeline.roll_call": HEARTBEAT_SECONDS, "pipeline.tidy": 3600}


@shared_task(name="pipeline.sweep")
def sweep() -> None:
    """Ring again for reports whose ring was lost, or whose matcher died."""
    waiting = Report.objects.filter(awaits_matching=True)
    for program_id in waiting.values_list("program", flat=True).distinct():
        ring("matching.match", program_id)


@answers("pipeline.roll_call")
def roll_call() -> bool:
    for queue in WORKERS:
        current_app.send_task("pipeline.heartbeat", args=[queue], queue=queue, expires=HEARTBEAT_SECONDS)
    return False


@shared_task(name="pipeline.heartbeat")
def heartbeat(queue: str) -> None:
    worker_beat(queue)


@shared_task(name="pipeline.tidy")
def tidy() -> None:
    SessionStore.clear_expired()


@worker_ready.connect
def _started(**_: Any) -> None:
    ring("pipeline.roll_call")  # Without waiting for the scheduler's first round.
