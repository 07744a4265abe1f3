"""A platform's state for a report. Events come late and out of order, and none may roll it back."""

from copy import copy
from dataclasses import replace
from datetime import datetime

from triage.common.errors import Conflict
from triage.common.text import fitted
from triage.connectors.history.disputes import decided_here, dispute, finding_for
from triage.connectors.history.links import link_apply
from triage.connectors.models import Standing
from triage.connectors.outbox.echo import platform_severity_heard, platform_state_heard
from triage.connectors.records import DUPLICATE, WITHDRAWN, Verdict
from triage.findings.change import Change
from triage.findings.decisions import finding_decide
from triage.findings.details import report_dispose
from triage.findings.grouping import reports_split
from triage.findings.models import Finding, Report
from triage.findings.reports import NAME_LIMIT, SAME_MOMENT
from triage.findings.states import REJECTED, UNDECIDED, VALID, Severity, State

_OPEN = ("", State.NEW, State.NEEDS_INFO, State.ACCEPTED, State.FIXING, State.RETEST)


def _progress(state: str) -> int:
    return _OPEN.index(state) if state in _OPEN else len(_OPEN)


def _is_stale(verdict: Verdict, standing: Standing, report: Report) -> bool:
    """With no time to choose by, a report only moves forwards."""
    known: datetime | None = max(filter(None, (standing.as_of, report.source_updated_at)), default=None)
    if known and verdict.as_of and verdict.as_of > (standing.as_of or known - SAME_MOMENT):
        return known - verdict.as_of >= SAME_MOMENT
    if known and verdict.as_of != known:
        return True
    return _progress(verdict.state) < _progress(standing.state)


def verdict_apply(change: Change, *, report: Report, standing: Standing, verdict: Verdict) -> None:
    """Apply what is news in `verdict`. The caller saves `standing`."""
    original = fitted(verdict.duplicate_of or "", NAME_LIMIT)
    if _is_stale(verdict, standing, report):
        # Only the closing event names the original, and a later one may have overtaken it.
        if original and standing.state == DUPLICATE and not standing.duplicate_of:
            standing.duplicate_of = original
            if not _is_handled(change, report, standing, was=State.NEW):
                link_apply(change, report=report, standing=standing)
        return
    before = copy(standing)
    was, graded, named = standing.state or State.NEW, standing.severity, standing.duplicate_of
    standing.state, standing.as_of = verdict.state, verdict.as_of
    standing.severity = verdict.severity or graded
    standing.duplicate_of = (original or named) if verdict.state == DUPLICATE else ""
    standing.awaits_original &= verdict.state == DUPLICATE
    if was != verdict.state:
        _clock_stop(report, verdict)
    if _is_handled(change, report, standing, was=was):
        platform_severity_heard(change, report=report, now=standing, before=before)
        return
    if verdict.state == DUPLICATE:
        if (was, named) != (DUPLICATE, standing.duplicate_of):
            link_apply(change, report=report, standing=standing)
    elif verdict.state == WITHDRAWN:
        if was != WITHDRAWN:
            report_dispose(change, report=report, disposition=Report.Disposition.WITHDRAWN)
    elif was != verdict.state or (verdict.state in VALID and graded != standing.severity):
        # A severity that the platform only repeats must not undo one given here since.
        repeated = was in VALID and graded == standing.severity
        _decide(change, report, replace(verdict, severity=None) if repeated else verdict, was=was)


def _is_handled(change: Change, report: Report, standing: Standing, *, was: str) -> bool:
    return platform_state_heard(change, report=report, state=standing.state, at=standing.as_of, was=was)


def _clock_stop(report: Report, verdict: Verdict) -> None:
    """An export has no comments, but a report that was decided there is owed no first answer here."""
    answered = verdict.answered_at or verdict.decided_at or verdict.as_of or report.submitted_at
    if verdict.state != State.NEW and not report.known_issue and not report.first_response_at:
        report.first_response_at, report.reply_owed_since = answered, None
        report.save(update_fields=["first_response_at", "reply_owed_since"])


def _decide(change: Change, report: Report, verdict: Verdict, *, was: str) -> None:
    finding = finding_for(change, report)
    if not _speaks_for(report, finding, verdict.state, was=was):
        own = _split_off(change, report, finding, verdict.state, was=was)
        if own is None:
            return _compare(change, report, finding, verdict.state)
        finding = own
    if decided_here(finding):
        return _compare(change, report, finding, verdict.state)
    _dispose(change, report, verdict.state, was=was)
    ahead = was == verdict.state or (verdict.state == State.ACCEPTED and finding.state == State.FIXING)
    severity = verdict.severity or finding.severity or report.claimed_severity or Severity.NONE
    return finding_decide(
        change,
        finding=finding,
        state=None if ahead else verdict.state,
        severity=severity if verdict.state in VALID else None,
        reason=f"Decided on {report.platform}.",
        at=verdict.decided_at or verdict.as_of,
    )


def _speaks_for(report: Report, finding: Finding, state: str, *, was: str) -> bool:
    """One report's rejection is not its companions', unless the platform calls them its duplicates."""
    if report.link != Report.Link.CONFIRMED:
        return False
    if state in VALID and was != DUPLICATE and finding.original_id == report.pk:
        return True
    return not finding.reports.confirmed().exclude(pk=report.pk).exclude(standing__state=DUPLICATE).exists()


def _split_off(change: Change, report: Report, finding: Finding, state: str, *, was: str) -> Finding | None:
    """A platform that has both reports, and judges this one alone, says that they are different bugs."""
    rivals = finding.reports.confirmed().filter(platform=report.platform).exclude(pk=report.pk)
    unlinked = was == DUPLICATE or (state in VALID and report.link == Report.Link.AUTOMATIC)
    if report.linked_by_id or not unlinked or not rivals.exists():
        return None
    try:
        return reports_split(
            change, finding=finding, reports=[report], reason=f"Not a duplicate on {report.platform}."
        )
    except Conflict:
        return None


def _compare(change: Change, report: Report, finding: Finding, state: str) -> None:
    agrees = any(state in group and finding.state in group for group in (VALID, REJECTED))
    if state not in UNDECIDED and not agrees:
        dispute(change, report, f"“{State(state).label.lower()}”")


def _dispose(change: Change, report: Report, state: str, *, was: str) -> None:
    if state == State.SPAM:
        report_dispose(change, report=report, disposition=Report.Disposition.SPAM)
    elif was in Report.VOID and report.disposition == was:
        report_dispose(change, report=report, disposition=Report.Disposition.OPEN)
