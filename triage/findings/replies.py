"""Verdicts' replies, which all follow from one comparison: what a reporter has been told, and what holds."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import F, OuterRef, Prefetch, QuerySet, Subquery

from triage.common.errors import Conflict
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.conversation import note_add, reply_add, reply_cancel
from triage.findings.models import Finding, Message, Report
from triage.findings.states import VALID, State
from triage.findings.summary import choose_original
from triage.findings.wording import fill, templates_of

DUPLICATE = "duplicate"
QUESTIONS = (State.NEEDS_INFO, State.RETEST)
AFTER_ACCEPTANCE = (State.RETEST, State.RESOLVED)


def verdict_due(finding: Finding, report: Report) -> str:
    """What this report should have been told: a template's key, with the original's id for a duplicate."""
    return _verdict(finding.state, finding.original_id, report)


def _verdict(state: str, original_id: int | None, report: Report) -> str:
    if state in VALID and report.pk != original_id:
        return f"{DUPLICATE}:{original_id}"
    return {State.NEW.value: "", State.FIXING.value: State.ACCEPTED.value}.get(state, state)


def verdict_tell(change: Change, *, finding: Finding, message: str, reply: bool) -> None:
    """Have the reporters answered as the person who has just decided asked."""
    change.asked[finding.pk] = (message, reply)
    change.touch(finding)


def reporters_answer(
    change: Change, *, finding: Finding, message: str = "", send: bool = True, report_id: int | None = None
) -> None:
    """Withdraw the unsent replies that are no longer true, and write those that are owed.

    `message` replaces the template, except for duplicates: it may quote the original.
    Without `send`, those whose verdict changes are not told of it.
    """
    if finding.original is None:
        return
    told = Prefetch("messages", Message.objects.exclude(verdict="").order_by("pk"), "verdict_replies")
    rows = finding.reports.filter(known_issue=False, **({"pk": report_id} if report_id else {}))
    reports = list(rows.select_related("reporter").defer("body").prefetch_related(told).in_line())
    Comparison(change, finding, reports, message, send=send).apply()


class Comparison:
    def __init__(
        self, change: Change, finding: Finding, reports: Sequence[Report], message: str, *, send: bool
    ) -> None:
        assert finding.original is not None
        self.change, self.finding, self.original, self.reports = change, finding, finding.original, reports
        self.send = send and not change.quiet
        self.asked = finding.pk in change.asked or bool(message)
        self.decided = any(e.finding_id == finding.pk for e in change.recorded(Action.FINDING_STATE_CHANGED))
        # Until the earliest report's link is checked, nobody knows who is whose duplicate.
        self.waits = finding.state in VALID and self.original.link == Report.Link.AUTOMATIC
        stock = State.ACCEPTED if finding.state in VALID else finding.state
        untouched = message.strip() and any(
            message.split() == self.templates.get(key, "").split() for key in (finding.state, stock)
        )
        self.typed = storable(message).strip() if self.send and not untouched else ""
        self.due = {report.pk: self._holds(report) for report in reports}
        self.moved = {report.pk for report in reports if self.due[report.pk] != report.verdict_told}

    @cached_property
    def templates(self) -> dict[str, str]:
        return templates_of(self.change.program)

    @cached_property
    def questions(self) -> list[Message]:
        return questions_of(self.finding)

    @cached_property
    def first_confirmed(self) -> int | None:
        reports = list(self.finding.reports.confirmed().defer("body").in_line())
        return choose_original(reports).pk if reports else None

    def _holds(self, report: Report) -> str:
        if report.disposition in Report.VOID:
            return report.verdict_told
        if report.link != Report.Link.CONFIRMED:
            return ""
        if self.waits:  # Nobody is told anything new, and nobody is the duplicate of an unchecked report.
            if report.verdict_told.startswith(DUPLICATE):
                return _verdict(self.finding.state, self.first_confirmed, report)
            return report.verdict_told if report.verdict_told in VALID else ""
        return verdict_due(self.finding, report)

    def apply(self) -> None:
        if self.typed and self.waits:
            raise Conflict(
                f"Your reply cannot be sent until the link of {self.original}, the earliest, is checked."
            )
        if self.asked or not self.send:
            self._waive()
        wordings = [self._answer(report) for report in self.reports]
        if self.typed and self.typed not in wordings:
            note_add(
                self.change, finding=self.finding, body=f"This reply had nobody to go to:\n\n{self.typed}"
            )

    def _waive(self) -> None:
        """Remember that the reply is off, or on again, also for the links that await a check."""
        standing = [report for report in self.reports if report.disposition not in Report.VOID]
        originals = {self.original.pk, *([self.first_confirmed] if self.waits else [])}
        verdicts = {}
        for report in standing:
            if report.pk in self.moved or (self.decided and not self.change.quiet):
                news = {_verdict(self.finding.state, pk, report) for pk in originals}
                news -= {"", report.verdict_told}
                waived = set(report.verdicts_waived)
                if switched := news & waived if self.send else news - waived:
                    verdicts[str(report.pk)] = sorted(switched)
        waivers_toggle([report for report in standing if str(report.pk) in verdicts], verdicts)
        if verdicts and not self.change.quiet:
            action = Action.REPLY_SWITCHED_ON if self.send else Action.REPLY_SWITCHED_OFF
            self.change.record(action, finding=self.finding, verdicts=verdicts)

    def _answer(self, report: Report) -> str:
        """Returns the wording of the last reply that stands."""
        due, replies = self.due[report.pk], vars(report)["verdict_replies"]
        answerable = report.link == Report.Link.CONFIRMED and report.disposition not in Report.VOID
        # Typed text goes to those whose verdict it explains, or to all if it is the only news.
        mine = (report.pk in self.moved or not self.moved) and (due or self.decided)
        typed = self.typed if mine and not due.startswith(DUPLICATE) else ""
        standing: list[Message] = []
        overtaken: list[Message] = []
        for reply in (reply for reply in replies if not reply.cancelled_at):
            replaced = typed and reply.verdict == due and not reply.wording
            stands = reply.sent_at or (answerable and not replaced and self._true(report, reply, standing))
            (standing if stands else overtaken).append(reply)
        last = standing[-1] if standing else Message()
        wording = typed or self._wording(report, due, replies)
        written = (
            answerable and not self.change.quiet and self._owed(report, last, wording, typed=bool(typed))
        )
        if written:
            last = self.write(report, wording, automatic=all(reply.automatic for reply in overtaken))
        for reply in overtaken:
            reply_cancel(self.change, reply=reply, report=report)
        if report.pk in self.moved or (written and overtaken):
            verdict_mark(self.change, report=report, verdict=due)
        return last.wording

    def _true(self, report: Report, reply: Message, before: Sequence[Message]) -> bool:
        """Whether an unsent reply may still leave: it is true, word for word, and it is news."""
        due = self.due[report.pk] or State.NEW
        if reply.verdict != due and not (reply.verdict == State.ACCEPTED and due in AFTER_ACCEPTANCE):
            return False
        if due == State.NEEDS_INFO and reply not in self.questions:
            return False
        repeats = before and before[-1].body == reply.body and due not in QUESTIONS
        return not repeats and reply.body == self._text(report, reply.verdict, reply.wording)

    def _wording(self, report: Report, due: str, replies: Sequence[Message]) -> str:
        """A verdict that is told late or again keeps the words that were typed for it."""
        if self.asked and self.decided:
            return ""
        return _last_wording(self.questions if due == State.NEEDS_INFO else replies, due)

    def _owed(self, report: Report, last: Message, wording: str, *, typed: bool) -> bool:
        due = self.due[report.pk]
        asked_anew = due in QUESTIONS and self.asked and self.decided and report.pk in self.moved
        if typed:
            return asked_anew or (last.verdict, last.wording) != (due or State.NEW, wording)
        if not due or due in report.verdicts_waived:
            return False
        if due == State.ACCEPTED and last.verdict in AFTER_ACCEPTANCE:
            return False
        another_question = due == State.NEEDS_INFO and wording not in {"", last.wording} and not self.typed
        return last.verdict != due or asked_anew or another_question

    def write(self, report: Report, wording: str = "", *, automatic: bool = True) -> Message:
        verdict = self.due[report.pk] or State.NEW
        return reply_add(
            self.change,
            report=report,
            body=self._text(report, verdict, wording),
            automatic=automatic and self.change.actor is None,
            verdict=verdict,
            wording=wording,
        )

    def _text(self, report: Report, verdict: str, wording: str) -> str:
        key, _, cited = verdict.partition(":")
        original = self.original
        if cited and int(cited) != original.pk:
            original = Report.objects.defer("body").get(pk=cited)
        key = "correction" if key == State.NEW else key
        return storable(reply_text(self.change, self.finding, original, report, key, self.templates, wording))


def questions_of(finding: Finding) -> list[Message]:
    """All that were written while their reports were in it. The last is the one that it waits on."""
    added = finding.events.filter(action=Action.REPLY_ADDED).values_list("data", flat=True)
    ids = [data["message"] for data in added if data.get("verdict") == State.NEEDS_INFO]
    return list(Message.objects.filter(pk__in=ids, verdict=State.NEEDS_INFO).order_by("pk"))


def question_of(finding: Finding) -> str:
    return _last_wording(questions_of(finding), State.NEEDS_INFO)


def _last_wording(replies: Sequence[Message], verdict: str) -> str:
    kept = [
        reply for reply in replies if reply.verdict == verdict and (reply.wording or not reply.cancelled_at)
    ]
    return kept[-1].wording if kept else ""


def waivers_toggle(reports: Sequence[Report], verdicts: dict[str, list[str]]) -> None:
    for report in reports:
        report.verdicts_waived = sorted({*report.verdicts_waived} ^ {*verdicts[str(report.pk)]})
    Report.objects.bulk_update(reports, ["verdicts_waived"])


def misinformed(finding: Finding) -> QuerySet[Report]:
    """Those whose last word from us is a verdict that no longer holds, and who are due no other."""
    if finding.decided_elsewhere:
        return Report.objects.none()
    replies = Message.objects.filter(report=OuterRef("pk"), kind=Message.Kind.REPLY, cancelled_at=None)
    reports = finding.reports.confirmed().annotate(
        heard=Subquery(replies.order_by("-pk").values("verdict")[:1])
    )
    reports = reports.filter(heard__gt="").exclude(heard__in=[State.NEW, *QUESTIONS])
    return reports.exclude(heard=F("verdict_told")).exclude(
        heard=State.ACCEPTED, verdict_told__in=AFTER_ACCEPTANCE
    )


def reporters_correct(change: Change, *, finding: Finding) -> None:
    reports = list(misinformed(finding).select_related("reporter").defer("body").order_by("pk"))
    if not reports:
        raise Conflict(f"No reporter of {finding} needs a correction.")
    comparison = Comparison(change, finding, reports, "", send=True)
    for report in reports:
        comparison.write(report)


def verdict_mark(change: Change, *, report: Report, verdict: str) -> None:
    """Note the report's verdict. Its reporter is awaited for as long as that is a question."""
    if verdict == State.NEEDS_INFO and report.disposition == Report.Disposition.OPEN:
        report.disposition = Report.Disposition.NEEDS_INFO
    elif (
        verdict != report.verdict_told == State.NEEDS_INFO
        and report.disposition == Report.Disposition.NEEDS_INFO
    ):
        report.disposition = Report.Disposition.OPEN
    report.verdict_told = verdict
    report.save(update_fields=["verdict_told", "disposition"])
    change.told[report.pk] = report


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
    if key == DUPLICATE:
        return fill(templates["duplicate_uncited" if finding.embargoed else key], values)
    return fill(message or templates[key], values)
