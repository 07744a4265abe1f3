"""A finding's priority: a product of factors, each with its reason. Pure functions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from triage.findings.deadlines.clocks import standing_of
from triage.findings.deadlines.models import Alarm
from triage.findings.models import Finding, Report, Reporter
from triage.findings.reporters.records import Counts, Tally, crowd, trust
from triage.findings.states import UNDECIDED, Severity, severity_rank

POINTS = {"": 10, "none": 1, "low": 3, "medium": 10, "high": 30, "critical": 100}
UNVERIFIED = 0.5
CREDIBLE = 0.6
"""A claim of critical is believed enough to wake someone while its discounts leave more than this."""
PER_DOUBLING = 0.25
DUE_SOON, OVERDUE = 1.2, 1.5


class Reason(NamedTuple):
    key: str
    text: str
    factor: float


LIKELY_CRITICAL = Reason("critical", "Likely critical", 1)
CLOSED = Reason("closed", "Closed", 0.001)


@dataclass(frozen=True)
class Claim:
    """A severity that nobody has checked, with what is known of the person who claims it."""

    report_id: int
    submitted_at: datetime
    severity: str
    record: Counts
    evidence_weight: float = 1

    def discounts(self) -> list[Reason]:
        reasons = [_record_reason(self.record)]
        if size := crowd(self.record, self.severity):
            reasons.append(Reason("crowd", f"Reporter has {size}+ open claims", 2 / size))
        return reasons + _evidence(self.evidence_weight)

    def reasons(self) -> list[Reason]:
        text = f"Claimed {self.severity}" if self.severity else "No severity claimed"
        return [Reason("severity", text, POINTS[self.severity] * UNVERIFIED), *self.discounts()]

    @property
    def credible_critical(self) -> bool:
        return self.severity == Severity.CRITICAL and product(self.discounts()) > CREDIBLE


def _record_reason(record: Counts) -> Reason:
    factor = trust(record)
    if not record.judged_claims:
        return Reason("record", "New reporter", factor)
    verdict = "Good" if factor > 1 else "Poor" if factor < 1 else "Mixed"
    return Reason("record", f"{verdict} track record", factor)


def _evidence(weight: float) -> list[Reason]:
    text = "Well evidenced" if weight > 1 else "Weakly evidenced"
    return [] if weight == 1 else [Reason("evidence", text, round(weight, 3))]


def product(reasons: Iterable[Reason]) -> float:
    return round(math.prod(reason.factor for reason in reasons), 6)


def priority_reasons(
    *,
    severity: str = "",
    claims: Iterable[Claim] = (),
    asset_weight: float = 1,
    reporters: int = 1,
    deadline: Reason | None = None,
    critical: bool = False,
    closed: bool = False,
) -> list[Reason]:
    """Start from our own severity or the weightiest claim, so that a weak duplicate drags nothing down."""
    starts = [[Reason("severity", f"Rated {severity}", POINTS[severity])]] if severity else []
    starts += [claim.reasons() for claim in claims]
    reasons = max(starts, key=product, default=[Reason("severity", "No standing claim", POINTS["none"])])
    if asset_weight != 1:
        reasons.append(Reason("asset", f"Asset weight {asset_weight:g}", asset_weight))
    if reporters > 1:
        factor = min(1 + PER_DOUBLING * math.log2(reporters), 2)
        reasons.append(Reason("reporters", f"{reporters} independent reporters", round(factor, 2)))
    marks = [deadline, LIKELY_CRITICAL if critical else None, CLOSED if closed else None]
    return reasons + [mark for mark in marks if mark]


def deadline_reason(label: str, *, overdue: bool) -> Reason:
    if overdue:
        return Reason("deadline", f"{label} overdue", OVERDUE)
    return Reason("deadline", f"{label} due soon", DUE_SOON)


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
