from celery import current_app, shared_task

from triage.findings.matching.reclustering import RUNNING
from triage.findings.models import Recluster, Report
from triage.programs.doorbell import ring
from triage.workflows.matching import match_waiting, waiting_reports
from triage.workflows.reclustering import recluster_advance

SWEEPS = {"matching.sweep": 5}


@shared_task(name="matching.match")
def match(program_id: int) -> None:
    # A flood fills the queue with its own program's tasks, so each of them gives the others a turn first.
    others = Report.objects.filter(awaits_matching=True).exclude(program=program_id)
    for other_id in others.values_list("program", flat=True).distinct():
        match_waiting(other_id)
    if match_waiting(program_id) and waiting_reports(program_id).exists():
        current_app.send_task("matching.match", args=[program_id])


@shared_task(name="matching.recluster")
def recluster(program_id: int) -> None:
    """New reports come first: both take the same lock."""
    match(program_id)
    if recluster_advance(program_id):
        ring("matching.recluster", program_id)


@shared_task(name="matching.sweep")
def sweep() -> None:
    for program_id in Recluster.objects.filter(state__in=RUNNING).values_list("program", flat=True):
        ring("matching.recluster", program_id)
