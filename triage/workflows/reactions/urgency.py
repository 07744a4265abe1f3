from triage.findings.change import Change
from triage.workflows.escalating import alarms_sound
from triage.workflows.urgency import settings_follow, touched_refresh


def react(change: Change) -> None:
    for event in [event for event in change.events if event.finding_id is None and event.report_id is None]:
        settings_follow(change, event)
    if change.touched:
        touched_refresh(change)
        alarms_sound(change)
