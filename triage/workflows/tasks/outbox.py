from celery import shared_task

from triage.connectors.outbox.jobs import lane_ring
from triage.workflows.outbox.running import jobs_prune, lane_run, lanes_due
from triage.workflows.tasks.answering import answers

SWEEPS = {"outbox.sweep": 2, "outbox.prune": 3600}


@answers("outbox.run")
def run(lane: int, target: int) -> bool:
    _, more = lane_run(lane, target)
    return more


@shared_task(name="outbox.sweep")
def sweep() -> None:
    """Ring for jobs whose time has come, or whose worker died."""
    for lane, target in lanes_due():
        lane_ring(lane, target)


@shared_task(name="outbox.prune")
def prune() -> None:
    jobs_prune()
