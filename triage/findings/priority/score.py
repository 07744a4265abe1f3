"""A finding's priority: a product of factors, each with its reason. Pure functions.

`benchmarks/priority.py` fits the factors that data can settle, and docs/priority.md says which those are.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from triage.findings.deadlines.clocks import standing_of
from triage.findings.deadlines.models import Alarm
from triage.findings.models import Finding, Report, Reporter
from triage.findings.reporters.records import Counts, Tally, crowd_weight, is_proven, trust
from triage.findings.states import UNDECIDED, Severity, severity_rank

POINTS = {"": 10, "none": 1, "low": 3, "medium": 10, "high": 30, "critical": 100}
UNVERIFIED = 0.25
UNVERIFIED_CRITICAL = 0.5
"""More than the data gives other claims, so that it outranks every lesser one, even an overdue one."""
PER_DOUBLING = 1.3
MOST_REPORTERS = 16
DUE_SOON, OVERDUE = 1.2, 1.5
CREDIBLE = 0.6
"""A claim of critical is urgent while its reporter's record and any flood leave more than this of it."""
LIKELY = 1.3
"""From this record up, most claims of the highest severity hold."""


class Reason(NamedTuple):
    key: str
    text: str
    factor: float


LIKELY_CRITICAL = Reason("critical", "Likely critical", 1)
CLAIMS_CRITICAL = Reason("critical", "Claims critical", 1)
REPEAT_CLAIMS_CRITICAL = Reason("critical", "A later report claims critical", 1)
CLOSED = Reason("closed", "Closed", 0.001)


@dataclass(frozen=True)
class Claim:
    """A severity that nobody has checked, with what is known of the person who claims it."""

    report_id: int
    submitted_at: datetime
    severity: str
    record: Counts
    evidence_weight: float = 1
    flood_weight: float = 1

    def discounts(self) -> list[Reason]:
        record = trust(self.record)
        reasons = [
            Reason("record", f"{'Good' if record > 1 else 'Poor'} track record", record),
            Reason("crowd", "Reporter has many open claims", crowd_weight(self.record, self.severity)),
            Reason("flood", "In a flood of critical claims", self.flood_weight),
            Reason("evidence", "Template left unfilled", round(self.evidence_weight, 3)),
        ]
        return [reason for reason in reasons if reason.factor != 1]

    def reasons(self, reporters: int = 1) -> list[Reason]:
        """Whatever speaks for it, a claim is never worth more than our own rating would be."""
        points = POINTS[self.severity]
        share = UNVERIFIED_CRITICAL if self.severity == Severity.CRITICAL else UNVERIFIED
        text = f"Claimed {self.severity}" if self.severity else "No severity claimed"
        reasons = [*self.discounts(), *filter(None, [reporters_reason(reporters)])]
        capped, room = {}, 1 / share
        for reason in sorted(reasons, key=lambda reason: reason.factor > 1):
            factor = reason.factor if reason.factor <= room else max(math.floor(room * 100) / 100, 1)
            capped[reason], room = reason._replace(factor=factor), room / factor
        return [Reason("severity", text, points * share), *(capped[reason] for reason in reasons)]

    @property
    def unproven_critical(self) -> bool:
        return self.severity == Severity.CRITICAL and not is_proven(self.record)

    @property
    def credible_critical(self) -> bool:
        """How a report is written never silences it."""
        doubts = (reason for reason in self.discounts() if reason.key != "evidence")
        return self.severity == Severity.CRITICAL and product(doubts) > CREDIBLE

    @property
    def likely_critical(self) -> bool:
        return self.credible_critical and trust(self.record) >= LIKELY


def reporters_reason(reporters: int) -> Reason | None:
    if reporters < 2:
        return None
    count = str(reporters) if reporters < MOST_REPORTERS else f"{MOST_REPORTERS}+"
    factor = PER_DOUBLING ** math.log2(min(reporters, MOST_REPORTERS))
    return Reason("reporters", f"{count} independent reporters", round(factor, 2))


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
    repeats: bool = False,
) -> list[Reason]:
    """Start from our own severity or the weightiest claim, so that a weak duplicate drags nothing down.

    `repeats` says that it has a verdict, or is stacked on a finding that has.
    """
    claims = list(claims)
    starts = [[Reason("severity", f"Rated {severity}", POINTS[severity])]] if severity else []
    starts += [claim.reasons(reporters) for claim in claims]
    reasons = max(starts, key=product, default=[Reason("severity", "No standing claim", POINTS["none"])])
    if asset_weight != 1:
        reasons.append(Reason("asset", f"Asset weight {asset_weight:g}", asset_weight))
    label = critical_label(severity, claims, repeats=repeats) if critical else None
    return reasons + [mark for mark in (deadline, label, CLOSED if closed else None) if mark]


def critical_label(severity: str, claims: Iterable[Claim], *, repeats: bool) -> Reason:
    """What can truly be said of a possible critical."""
    if severity == Severity.CRITICAL:
        return LIKELY_CRITICAL
    if severity or repeats:
        return REPEAT_CLAIMS_CRITICAL
    return LIKELY_CRITICAL if any(claim.likely_critical for claim in claims) else CLAIMS_CRITICAL


def is_weighty(severity: str, claims: Iterable[Claim], *, repeats: bool) -> bool:
    """Whether we rate it critical, or a proven reporter claims so of a bug that has no verdict."""
    proven = (claim.credible_critical and not claim.unproven_critical for claim in claims)
    return severity == Severity.CRITICAL or (not repeats and any(proven))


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
    if not speaking and not finding.severity:  # A bug that was withdrawn unread is as grave as it was.
        speaking = [report for report in reports if report.disposition == Report.Disposition.WITHDRAWN]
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
    """The reports that make it a possible critical, each with the moment since when.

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
