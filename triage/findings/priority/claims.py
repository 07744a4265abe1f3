"""Which of a finding's reports count towards its urgency. Pure functions."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from triage.findings.deadlines.models import Alarm
from triage.findings.deadlines.timers import standing_of
from triage.findings.models import Finding, Report, Reporter
from triage.findings.priority.score import Claim
from triage.findings.reporters.tally import Counts, Tally
from triage.findings.states import UNDECIDED, Severity, severity_rank


def heeded(reports: Sequence[Report]) -> list[Report]:
    """Reporters' standing reports, without those of the throttled and blocked."""
    return [
        report
        for report in reports
        if report.disposition not in Report.VOID
        and not report.known_issue
        and standing_of(report) == Reporter.Standing.NORMAL
    ]


def claims_of(finding: Finding, reports: Sequence[Report], records: Mapping[int, Counts]) -> list[Claim]:
    """Once it is rated, only a higher claim counts, and only until someone has looked at it."""
    speaking = heeded(reports) or [report for report in reports if report.disposition not in Report.VOID]
    return [
        Claim(
            report.pk,
            report.submitted_at,
            report.claimed_severity,
            records.get(report.reporter.person_id if report.reporter else 0) or Tally(),
            report.evidence_weight,
        )
        for report in speaking
        if not finding.severity
        or (
            severity_rank(report.claimed_severity) > severity_rank(finding.severity)
            and (report.link == Report.Link.AUTOMATIC or finding.flag_count)
        )
    ]


def critical_reports(
    finding: Finding,
    reports: Sequence[Report],
    claims: Sequence[Claim],
    alarms: Sequence[Alarm],
    now: datetime,
) -> dict[int, datetime]:
    """The reports that make it a likely critical, each with the moment since when.

    A claim that raised an alarm stays believed, though its reporter sends more.
    """
    alarmed = {alarm.report_id: alarm.since for alarm in alarms}
    links = {report.pk: report.link for report in heeded(reports)}
    undecided = finding.state in UNDECIDED
    if undecided and finding.severity == Severity.CRITICAL:
        return dict.fromkeys(links, min(alarmed.values(), default=now))
    return {
        claim.report_id: claim.submitted_at
        for claim in claims
        if claim.report_id in links
        and (links[claim.report_id] == Report.Link.AUTOMATIC or (undecided and not finding.severity))
        and (claim.credible_critical or (claim.report_id in alarmed and claim.severity == Severity.CRITICAL))
    }
