from celery import shared_task

from triage.findings.matching.reclustering import RUNNING
from triage.findings.models import Recluster
from triage.programs.doorbell import ring
from triage.workflows.matching import match_waiting, waiting_reports
from triage.workflows.reclustering import recluster_advance
from triage.workflows.tasks.answering import answers

SWEEPS = {"matching.sweep": 5}


@answers("matching.match")
def match(program_id: int) -> bool:
    return match_waiting(program_id) > 0 and waiting_reports(program_id).exists()


@answers("matching.recluster")
def recluster(program_id: int) -> bool:
    """New reports come first: both take the same lock."""
    match(program_id)
    return recluster_advance(program_id)


@shared_task(name="matching.sweep")
def sweep() -> None:
    for program_id in Recluster.objects.filter(state__in=RUNNING).values_list("program", flat=True):
        ring("matching.recluster", program_id)
