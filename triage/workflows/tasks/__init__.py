"""The Celery tasks. Each takes ids, is safe to run twice, and calls one workflow.

A module's `SWEEPS` names the tasks that the scheduler repeats, each with its interval in seconds.
"""

from celery import current_app

from triage.workflows.tasks import (
    deadlines,
    disclosure,
    evidence,
    intake,
    matching,
    outbox,
    polling,
    stacking,
    sweep,
)

current_app.conf.beat_schedule = {
    task: {"task": task, "schedule": seconds, "options": {"expires": max(seconds, 10)}}
    for module in (deadlines, disclosure, evidence, intake, matching, outbox, polling, stacking, sweep)
    for task, seconds in module.SWEEPS.items()
}
