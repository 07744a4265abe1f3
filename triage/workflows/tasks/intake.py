from celery import current_app, shared_task

from triage.connectors.models import Delivery
from triage.programs.doorbell import ring
from triage.workflows.receiving import parse_waiting, waiting_deliveries

SWEEPS = {"intake.sweep": 3}


@shared_task(name="intake.parse")
def parse(program_id: int) -> None:
    if parse_waiting(program_id) and waiting_deliveries(program_id).exists():
        current_app.send_task("intake.parse", args=[program_id])


@shared_task(name="intake.sweep")
def sweep() -> None:
    """Ring again for work whose ring was lost, or whose worker died."""
    for program_id in Delivery.objects.waiting().values_list("program", flat=True).distinct():
        ring("intake.parse", program_id)
