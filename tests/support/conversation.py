"""A reporter's side of the conversation."""

from django.utils import timezone

from triage.findings.models import Report
from triage.workflows import messages
from triage.workflows.change import begin


def hear(report, body, external_id="m1"):
    with begin(report.program_id) as change:
        fresh = Report.objects.get(pk=report.pk)
        messages.hear(change, report=fresh, body=body, external_id=external_id, at=timezone.now())
    return Report.objects.get(pk=report.pk)
