from celery import shared_task

from triage.findings.models import Report
from triage.programs.doorbell import ring

SWEEPS = {"pipeline.sweep": 3}


@shared_task(name="pipeline.sweep")
def sweep() -> None:
    """Ring again for reports whose ring was lost, or whose matcher died."""
    for program_id in (
        Report.objects.filter(awaits_matching=True).values_list("program", flat=True).distinct()
    ):
        ring("matching.match", program_id)
