"""Keeping the search index in step with report text."""

from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Report
from triage.findings.search.index import reports_index


def react(change: Change) -> None:
    written = change.recorded(Action.REPORT_RECEIVED, Action.REPORT_UPDATED, Action.REPORT_EDITED)
    if written:
        reports_index(Report.objects.filter(pk__in={event.report_id for event in written}))
