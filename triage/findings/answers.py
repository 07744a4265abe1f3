"""Telling each confirmed reporter their finding's verdict, once."""

from triage.common.errors import Conflict
from triage.findings.change import Change
from triage.findings.conversation import reply_add
from triage.findings.models import Finding, Report
from triage.findings.states import VALID, State
from triage.findings.wording import fill, templates_of


def verdict_due(finding: Finding, report: Report) -> str:
    """What this report should have been told: a template's key, with the original's id for a duplicate."""
    if finding.state == State.NEW:
        return ""
    if finding.state in VALID and report.pk != finding.original_id:
        return f"duplicate:{finding.original_id}"
    if finding.state in {State.ACCEPTED, State.FIXING}:
        return State.ACCEPTED
    return finding.state


def reporters_answer(change: Change, *, finding: Finding, message: str = "", send: bool = True) -> None:
    """Answer everyone who has not heard the current verdict.

    `message` replaces the template, except for duplicates: it may quote the original.
    Without `send` they are only marked as told.
    """
    original = finding.original
    if original is None or (finding.state == State.NEW and not change.recorded(*_UNSETTLING)):
        return
    if finding.state in VALID and original.link == Report.Link.AUTOMATIC:
        if (
            send
            and message
            and message.split() != templates_of(change.program).get(finding.state, "").split()
        ):
            raise Conflict(
                f"Your reply cannot be sent until the link of {original}, the earliest, is checked."
            )
        return  # Who is whose duplicate is not settled yet.
    reports = finding.reports.confirmed().filter(known_issue=False).select_related("reporter").defer("body")
    untold = [
        (report, due) for report in reports if (due := verdict_due(finding, report)) != report.verdict_told
    ]
    templates = templates_of(change.program) if untold else {}
    for report, due in untold:
        backwards = due == State.ACCEPTED and report.verdict_told in {State.RETEST, State.RESOLVED}
        if due and send and not change.quiet and (message or not backwards):
            text = reply_text(change, finding, original, report, due.partition(":")[0], templates, message)
            reply_add(change, report=report, body=text, automatic=change.actor is None)
        verdict_mark(change, report=report, verdict=due)


def verdict_mark(change: Change, *, report: Report, verdict: str) -> None:
    """Note what the report has been told. Its reporter is awaited for as long as that is a question."""
    if verdict == State.NEEDS_INFO and report.disposition == Report.Disposition.OPEN:
        report.disposition = Report.Disposition.NEEDS_INFO
    elif report.verdict_told == State.NEEDS_INFO and report.disposition == Report.Disposition.NEEDS_INFO:
        report.disposition = Report.Disposition.OPEN
    report.verdict_told = verdict
    report.save(update_fields=["verdict_told", "disposition"])
    change.told[report.pk] = report


# Only these can leave a report in a new finding with a verdict that no longer holds.
_UNSETTLING = ("finding.state_changed", "finding.split", "finding.absorbed", "finding.unmerged")


def reply_text(
    change: Change,
    finding: Finding,
    original: Report,
    report: Report,
    key: str,
    templates: dict[str, str],
    message: str,
) -> str:
    values = {
        "reporter": report.reporter.handle if report.reporter else "researcher",
        "program": change.program.name,
        "reference": report.reference,
        "severity": finding.severity,
        "original": "an earlier report" if finding.embargoed else original.reference,
        "original_date": "an earlier date"
        if finding.embargoed
        else f"{original.submitted_at:%Y-%m-%d %H:%M} UTC",
    }
    if key == "duplicate":
        return fill(templates["duplicate_uncited" if finding.embargoed else key], values)
    return fill(message or templates[key], values)
