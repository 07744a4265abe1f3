from celery import shared_task

from triage.workflows.polling import polls_ensure

SWEEPS = {"polling.sweep": 10}


@shared_task(name="polling.sweep")
def sweep() -> None:
    polls_ensure()
