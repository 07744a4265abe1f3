"""Telling each confirmed reporter their finding's verdict, once."""

from datetime import datetime

from django.utils import timezone

from triage.common.errors import Conflict
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.conversation import UNDO_WINDOW, reply_add
from triage.findings.flags import flags_restore
from triage.findings.models import Event, Finding, Flag, Message, Report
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
    if change.recorded(Action.FINDING_SPLIT, Action.FINDING_UNMERGED):
        _withdraw_overtaken(change, finding)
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
    silenced = _silenced(finding) if untold and send else {}
    for report, due in untold:
        backwards = due == State.ACCEPTED and report.verdict_told in {State.RETEST, State.RESOLVED}
        silent = silenced.get(str(report.pk)) == report.verdict_told and not message
        if due and send and not change.quiet and not silent and (message or not backwards):
            text = reply_text(change, finding, original, report, due.partition(":")[0], templates, message)
            reply_add(change, report=report, body=text, automatic=change.actor is None, verdict=due)
        verdict_mark(change, report=report, verdict=due)


def verdict_tell(change: Change, *, finding: Finding, message: str, reply: bool) -> None:
    """Answer the reporters as the person who has just decided asked."""
    change.asked[finding.pk] = (message, reply)
    change.touch(finding)
    if not reply and change.recorded(Action.FINDING_STATE_CHANGED):
        replies_switch_off(change, finding=finding)


def replies_switch_off(change: Change, *, finding: Finding) -> None:
    """Remember it for the reports that hear this verdict only once a link has been checked."""
    reports = finding.reports.standing().filter(known_issue=False).only("verdict_told")
    waiting = {
        str(each.pk): each.verdict_told for each in reports if verdict_due(finding, each) != each.verdict_told
    }
    if waiting:
        change.record(Action.REPLY_SWITCHED_OFF, finding=finding, waiting=waiting)


def _silenced(finding: Finding) -> dict[str, str]:
    """The reports that the latest decision is not to be sent to, each with what it had been told by then."""
    last = finding.events.filter(action__in=[Action.FINDING_STATE_CHANGED, Action.REPLY_SWITCHED_OFF]).last()
    return last.data.get("waiting", {}) if last else {}


def _withdraw_overtaken(change: Change, finding: Finding) -> None:
    """A grouping was taken back, and so are the verdicts that rested on it and have not left."""
    since = timezone.now() - UNDO_WINDOW
    replies = Event.objects.filter(report__finding=finding, action=Action.REPLY_ADDED, created_at__gt=since)
    for event in replies.order_by("-pk"):
        report = Report.objects.defer("body").get(pk=event.report_id or 0)
        if report.verdict_told and event.data.get("verdict") == report.verdict_told != verdict_due(
            finding, report
        ):
            reply_withdraw(change, added=event)


def reply_withdraw(change: Change, *, added: Event) -> None:
    """Take back the reply that an event added, unless it may have left, and whatever it had settled."""
    unsent = Message.objects.filter(
        pk=added.data["message"], sent_at=None, cancelled_at=None, send_after__gt=timezone.now()
    )
    if not unsent.update(cancelled_at=timezone.now()):
        return
    report = Report.objects.get(pk=added.report_id or 0)
    if added.data["owed_since"]:
        report.reply_owed_since = datetime.fromisoformat(added.data["owed_since"])
    report.first_response_at = None if added.data["first"] else report.first_response_at
    if report.verdict_told != added.data["told"]:
        verdict_mark(change, report=report, verdict=added.data["told"])
    report.save(update_fields=["reply_owed_since", "first_response_at"])
    change.record(Action.REPLY_CANCELLED, report=report, message=added.data["message"])
    cleared = report.events.filter(
        change=added.change, action=Action.FLAG_CLEARED, data__kind=Flag.Kind.REPLY
    )
    flags_restore(change, flags=Flag.objects.filter(pk__in=[event.data["flag"] for event in cleared]))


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
_UNSETTLING = (
    Action.FINDING_STATE_CHANGED,
    Action.FINDING_SPLIT,
    Action.FINDING_ABSORBED,
    Action.FINDING_UNMERGED,
)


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
