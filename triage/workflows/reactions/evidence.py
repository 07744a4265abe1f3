"""A new or changed report gets its weight at once, and waits for the task that checks it."""

from triage.evidence.checks import checks_request, reports_weigh
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Report


def react(change: Change) -> None:
    written = change.recorded(Action.REPORT_RECEIVED, Action.REPORT_EDITED, Action.REPORT_UPDATED)
    reports = {event.report.pk: event.report for event in written if event.report}
    reports_weigh(reports.values())
    ids = set(reports)
    described = change.recorded(Action.FINDING_DESCRIBED)
    if moved := [event.finding_id for event in described if "asset" in event.data["changed"]]:
        ids.update(Report.objects.filter(finding__in=moved).values_list("pk", flat=True))
    # No ring: the sweep is two seconds away, and takes a flood's reports in batches.
    checks_request(change, ids)
