"""Which deadlines a finding has, given its state and its reports. Pure functions."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from triage.findings.deadlines.models import Clock
from triage.findings.models import Finding, Report, Reporter
from triage.findings.states import UNDECIDED, VALID, State

HISTORY = timedelta(days=7)
Kind = Clock.Kind


class Timer(NamedTuple):
    """A deadline that is not done yet."""

    kind: str
    report_id: int | None
    started_at: datetime
    paused: bool = False
    historic: bool = False
    critical_since: datetime | None = None


def is_history(report: Report) -> bool:
    """It was already old when it reached us, so it is no news to anyone."""
    return report.received_at - report.submitted_at > HISTORY


def standing_of(report: Report) -> str:
    return report.reporter.standing if report.reporter else Reporter.Standing.NORMAL


def timers_of(
    finding: Finding,
    reports: Sequence[Report],
    *,
    critical: Mapping[int, datetime],
    bounty_since: datetime | None,
    reopened_at: datetime | None = None,
) -> Iterator[Timer]:
    """A timer's start is read only when its clock is made.

    `critical` has the reports that make it a likely critical. `reopened_at` is given when a person
    acts, so that a finding which they split off or reopen does not begin overdue.
    """
    standing = [
        report
        for report in reports
        if report.disposition not in Report.VOID and standing_of(report) != Reporter.Standing.BLOCKED
    ]
    owed = [report for report in standing if not report.known_issue]
    for report in standing:
        yield from _report_timers(finding, report, critical.get(report.pk))
    if finding.state in UNDECIDED and owed:
        live = [report.submitted_at for report in owed if not is_history(report)]
        yield Timer(
            Kind.TRIAGE,
            None,
            reopened_at or min(live or [report.submitted_at for report in owed]),
            paused=finding.state == State.NEEDS_INFO,
            historic=not (live or reopened_at),
            critical_since=min(critical.values(), default=None),
        )
    if finding.state in VALID and finding.decided_at and reports:
        if bounty_since:
            yield Timer(Kind.BOUNTY, None, bounty_since)
        if finding.state != State.RESOLVED:
            answered = any(map(_wrote_again, owed))
            yield Timer(
                Kind.RESOLUTION,
                None,
                finding.decided_at,
                paused=finding.state == State.RETEST and bool(owed) and not answered,
                historic=finding.decided_elsewhere and any(map(is_history, reports)),
            )


def _report_timers(finding: Finding, report: Report, critical_since: datetime | None) -> Iterator[Timer]:
    historic = is_history(report)
    if report.link == Report.Link.AUTOMATIC and report.linked_at:
        yield Timer(Kind.LINK_CHECK, report.pk, report.linked_at, False, historic, critical_since)
    if report.known_issue:
        return
    if _wrote_again(report):
        if report.reply_owed_since and finding.flag_count:
            yield Timer(Kind.REPLY, report.pk, report.reply_owed_since)
    elif report.reply_owed_since and (finding.state in UNDECIDED or not report.verdict_told):
        awaited = report.disposition == Report.Disposition.NEEDS_INFO
        yield Timer(Kind.FIRST_RESPONSE, report.pk, report.submitted_at, awaited, historic, critical_since)


def _wrote_again(report: Report) -> bool:
    """Its reporter has written since we did, even if nobody has marked our reply as sent."""
    since = report.reply_owed_since
    return bool(
        since and (report.first_response_at or since not in {report.submitted_at, report.received_at})
    )


def done_at(kind: str, finding: Finding, report: Report | None, now: datetime) -> datetime | None:
    """When the work of a deadline that no longer runs was done; None if the need for it just went away."""
    if report is None:
        if kind == Kind.TRIAGE:
            return now if finding.merged_into_id else finding.decided_at
        if finding.state not in VALID or finding.merged_into_id:
            return None
        return now if kind == Kind.BOUNTY else finding.resolved_at
    if kind == Kind.FIRST_RESPONSE:
        return report.first_response_at
    if kind == Kind.LINK_CHECK:
        return now if report.link == Report.Link.CONFIRMED or report.disposition in Report.VOID else None
    return now if report.reply_owed_since is None else None
