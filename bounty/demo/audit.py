"""An invented audit, two of whose issues the researchers found too."""

from datetime import timedelta

from bounty.demo.stage import Demo
from triage.common.incoming import IncomingReport
from triage.findings.models import Finding, Report
from triage.findings.reports import report_store
from triage.findings.states import UNDECIDED
from triage.workflows import duplicates, verdicts
from triage.workflows.change import begin
from triage.workflows.intake import match_waiting

NAME = "autumn-audit"
ISSUES = (
    ("Labels are written into the dashboard without escaping", "label-chip-html"),
    ("The second factor can be guessed without limit", "totp-unthrottled"),
    ("Backups of the control plane share one encryption key", None),
    ("The build runner keeps deployment credentials between jobs", None),
    ("Support staff can impersonate a tenant with no record", None),
    ("Internal metrics endpoints answer without authentication", None),
)


def audit_import(demo: Demo) -> None:
    for number, (title, family) in enumerate(ISSUES, 1):
        incoming = IncomingReport(
            f"A{number}", title, f"{title}.", submitted_at=demo.start - timedelta(days=40)
        )
        with begin(demo.program.pk) as change:
            report, _ = report_store(
                change, incoming=incoming, platform=NAME, source_name=NAME, known_issue=True
            )
        match_waiting(demo.program.pk)
        finding = Finding.objects.get(reports=report)
        if family and finding.report_count == 1:
            duplicates.merge(actor=demo.lead, finding_id=finding.pk, into_id=demo.finding(family).pk)
        elif finding.state in UNDECIDED and finding.report_count == 1:
            verdicts.accept(actor=demo.lead, finding_id=finding.pk, severity="medium")
        for flag in Report.objects.get(pk=report.pk).flags.filter(cleared_at=None):
            verdicts.clear_flag(actor=demo.lead, flag_id=flag.pk)
