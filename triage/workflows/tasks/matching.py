from celery import current_app, shared_task

from triage.workflows.matching import match_waiting, waiting_reports


@shared_task(name="matching.match")
def match(program_id: int) -> None:
    if match_waiting(program_id) and waiting_reports(program_id).exists():
        current_app.send_task("matching.match", args=[program_id])
