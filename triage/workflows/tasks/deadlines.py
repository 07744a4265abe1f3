from celery import shared_task

from triage.findings.leases import hold
from triage.programs.doorbell import ring
from triage.workflows import tending

SWEEPS = {"deadlines.sweep": 10}


@shared_task(name="deadlines.sweep")
def sweep() -> None:
    for program_id in tending.programs_to_tend():
        ring("deadlines.tend", program_id)


@shared_task(name="deadlines.tend")
def tend(program_id: int) -> None:
    """The lease keeps a long backlog to one chain of tasks, however often the sweep rings."""
    with hold(f"tend:{program_id}") as lease:
        worked = lease is not None and tending.tend(program_id)
    if worked:
        ring("deadlines.tend", program_id)
