from celery import shared_task

from triage.programs.models import Program
from triage.workflows.reminders import remind

SWEEPS = {"disclosure.remind": 60}


@shared_task(name="disclosure.remind")
def remind_all() -> None:
    for program in Program.objects.all():
        remind(program)
