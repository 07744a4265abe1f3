from celery import shared_task

from triage.connectors.models import Delivery, Upload
from triage.programs.doorbell import ring
from triage.workflows.receiving import parse_waiting, waiting_deliveries
from triage.workflows.tasks.answering import answers
from triage.workflows.uploads import upload_continue, uploads_expire

SWEEPS = {"intake.sweep": 3, "intake.expire": 3600}


@answers("intake.parse")
def parse(program_id: int) -> bool:
    return parse_waiting(program_id) > 0 and waiting_deliveries(program_id).exists()


@answers("intake.upload")
def upload(upload_id: int) -> bool:
    return upload_continue(upload_id)


@shared_task(name="intake.expire")
def expire() -> None:
    uploads_expire()


@shared_task(name="intake.sweep")
def sweep() -> None:
    """Ring again for work whose ring was lost, or whose worker died."""
    for program_id in Delivery.objects.waiting().values_list("program", flat=True).distinct():
        ring("intake.parse", program_id)
    for upload_id in Upload.objects.filter(state=Upload.State.IMPORTING).values_list("pk", flat=True):
        ring("intake.upload", upload_id)
