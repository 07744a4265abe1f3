import threading

from celery import shared_task

from triage.programs.doorbell import ring
from triage.workflows.stacking import programs_to_stack, restack
from triage.workflows.tasks.answering import answers

SWEEPS = {"stacking.sweep": 3}

_places = threading.Semaphore(2)
"""A run may take minutes, and the worker's other threads must stay free for deliveries and deadlines."""


@shared_task(name="stacking.sweep")
def sweep() -> None:
    for program_id in programs_to_stack().values_list("pk", flat=True):
        ring("stacking.stack", program_id)


@answers("stacking.stack")
def stack(program_id: int) -> bool:
    if _places.acquire(blocking=False):
        try:
            restack(program_id)
        finally:
            _places.release()
    return False
