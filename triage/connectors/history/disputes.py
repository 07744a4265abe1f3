"""Telling a finding's owner what a platform says, when it cannot simply be applied."""

from django.utils import timezone

from triage.findings.change import Change
from triage.findings.conversation import message_import
from triage.findings.flags import flag_raise
from triage.findings.grouping import finding_open
from triage.findings.models import Finding, Flag, Message, Report
from triage.findings.states import UNDECIDED


def decided_here(finding: Finding) -> bool:
    return finding.state not in UNDECIDED and not finding.decided_elsewhere


def finding_for(change: Change, report: Report) -> Finding:
    """The matcher still reads a report that is placed this way, and adds its suggestions."""
    return change.finding_of(report) or finding_open(change, report=report)


def dispute(change: Change, report: Report, theirs: str) -> None:
    detail = f"{report} is {theirs} on {report.platform}, which was not applied here."
    flag_raise(change, report=report, kind=Flag.Kind.PLATFORM, detail=detail, once=True)


def remark(change: Change, report: Report, *, key: str, text: str) -> None:
    """A note on the report, once for each `key`."""
    message_import(
        change,
        report=report,
        kind=Message.Kind.NOTE,
        body=text,
        external_id=f"intake:{key}",
        at=timezone.now(),
        automatic=True,
    )
