from typing import Any

from celery import shared_task
from celery.signals import celeryd_after_setup
from django.urls import reverse

from triage.connectors.outbox.jobs import lane_ring
from triage.workflows.outbox.running import jobs_prune, lane_run, lanes_due

SWEEPS = {"outbox.sweep": 2, "outbox.prune": 3600}


@shared_task(name="outbox.run")
def run(lane: int, target: int) -> None:
    _, more = lane_run(lane, target)
    if more:
        lane_ring(lane, target)


@shared_task(name="outbox.sweep")
def sweep() -> None:
    """Ring for jobs whose time has come, or whose worker died."""
    for lane, target in lanes_due():
        lane_ring(lane, target)


@shared_task(name="outbox.prune")
def prune() -> None:
    jobs_prune()


@celeryd_after_setup.connect
def load_urls(instance: Any, **_: Any) -> None:
    """The first link imports every view, which on a busy machine outlasts a lane's lease."""
    if "network" in instance.app.amqp.queues.consume_from:
        reverse("queue", args=["any"])
