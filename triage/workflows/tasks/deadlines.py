from celery import shared_task

from triage.findings.leases import hold
from triage.programs.doorbell import ring
from triage.workflows import tending
from triage.workflows.tasks.answering import answers

SWEEPS = {"deadlines.sweep": 10}


@shared_task(name="deadlines.sweep")
def sweep() -> None:
    for program_id in tending.programs_to_tend():
        ring("deadlines.tend", program_id)


@answers("deadlines.tend")
def tend(program_id: int) -> bool:
    with hold(f"tend:{program_id}") as lease:
        return lease is not None and tending.tend(program_id)
