from celery import shared_task

from triage.evidence.checks import checks_waiting
from triage.programs.doorbell import ring
from triage.workflows.evidence import check_waiting
from triage.workflows.indexing import tree_refresh, trees_due
from triage.workflows.tasks.answering import answers

SWEEPS = {"evidence.sweep": 2}


@shared_task(name="evidence.sweep")
def sweep() -> None:
    for program_id in checks_waiting().values_list("program", flat=True).distinct():
        ring("evidence.check", program_id)
    for tree_id in trees_due().values_list("pk", flat=True):
        ring("evidence.index", tree_id)


@answers("evidence.check")
def check(program_id: int) -> bool:
    """One batch for each ring, so that checking never crowds out matching."""
    check_waiting(program_id)
    return False


@answers("evidence.index")
def index(tree_id: int) -> bool:
    return tree_refresh(tree_id)
