"""Storing what parsers have read: the reports first, then what was decided about them elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from triage.common.errors import TriageError
from triage.common.inputs import MB
from triage.connectors.arrivals import Arrival, arrival_store, lookups_for
from triage.connectors.history.bounties import bounties_apply
from triage.connectors.history.disputes import remark
from triage.connectors.history.links import awaiting, link_apply
from triage.connectors.history.verdicts import verdict_apply
from triage.connectors.models import Delivery, Standing
from triage.connectors.outbox.echo import is_ours
from triage.connectors.outbox.fetching import download_want, fetch_want
from triage.connectors.records import Attached, Comment, Record, Unhandled
from triage.findings.attachments import attachment_add
from triage.findings.change import Change
from triage.findings.conversation import message_import
from triage.findings.lookups import Lookups
from triage.findings.models import Message, Report
from triage.findings.reports import Stored
from triage.findings.states import State
from triage.programs.models import User
from triage.workflows.change import begin
from triage.workflows.messages import hear


@dataclass
class Result:
    arrival: Arrival
    report: Report | None = None
    stored: Stored = Stored.KNOWN
    refusal: TriageError | Unhandled | None = None
    record: Record | None = None
    """What is left to apply quietly."""
    old_comments: list[Comment] = field(default_factory=list)

    @property
    def erased(self) -> bool:
        """Its reporter asked to be erased, so no more of their words are kept."""
        return bool(self.report and self.report.reporter and self.report.reporter.erased_at)


def arrivals_record(
    program_id: int, arrivals: Sequence[Arrival], *, actor: User | None = None
) -> list[Result]:
    """One transaction for all of them. One that is refused has changed nothing, and says why."""
    with transaction.atomic():
        with begin(program_id, actor, quiet=all(arrival.history for arrival in arrivals)) as change:
            lookups = lookups_for(change, arrivals)
            results = [_store(change, lookups, arrival) for arrival in arrivals]
        new = [result.report for result in results if result.report and result.stored == Stored.NEW]
        overdue = awaiting(program_id, new) if new else []
        decided = [result for result in results if result.record or result.old_comments]
        if decided or overdue:
            with begin(program_id, quiet=True) as change:
                for standing in overdue:
                    link_apply(change, report=Report.objects.get(pk=standing.report_id), standing=standing)
                    standing.save()
                for result in decided:
                    _apply_quietly(change, result)
    return results


def _store(change: Change, lookups: Lookups, arrival: Arrival) -> Result:
    if arrival.origin == Delivery.Origin.WEBHOOK:
        fetch_want(source=arrival.source, external_id=arrival.record.external_id)
    try:
        record, report, stored = arrival_store(change, lookups, arrival)
    except (TriageError, Unhandled) as refusal:
        return Result(arrival, refusal=refusal)
    result, events = Result(arrival, report, stored), len(change.events)
    if report is None:
        return result
    for file in () if result.erased else record.files:
        _attach(change, report, file, arrival)
    for comment in () if result.erased else record.comments:
        if _is_late(report, comment):
            result.old_comments.append(comment)
        else:
            _comment(change, report, comment)
    # Nearly all of a flood is new reports that are new on their platform too.
    untouched = stored == Stored.NEW and (record.verdict is None or record.verdict.state == State.NEW)
    if record.bounties or (record.verdict and not untouched):
        result.record = record
    _count_as_updated(result, change, events)
    return result


def _count_as_updated(result: Result, change: Change, events_before: int) -> None:
    if result.stored == Stored.KNOWN and len(change.events) > events_before:
        result.stored = Stored.UPDATED


def _attach(change: Change, report: Report, file: Attached, arrival: Arrival) -> None:
    limit = settings.BOUNTY_MAX_ATTACHMENT_BYTES
    if file.content is None:
        # An address in a file or a webhook never gets our credentials.
        if file.url and arrival.origin in {Delivery.Origin.FETCH, Delivery.Origin.POLL}:
            download_want(
                source=arrival.source,
                report=report,
                name=file.name,
                url=file.url,
                content_type=file.content_type,
                key=file.key,
            )
    elif len(file.content) > limit:
        text = f"An attachment was left out for being over {limit / MB:g} MB, the limit: {file.name[:255]}"
        remark(change, report, key=f"large:{file.name}", text=text)
    else:
        content = ContentFile(file.content)
        attachment_add(change, report=report, name=file.name, content=content, content_type=file.content_type)


def _is_late(report: Report, comment: Comment) -> bool:
    """A reporter's message that has been answered since starts no clock."""
    answers = report.messages.filter(kind=Message.Kind.REPLY, automatic=False, cancelled_at=None)
    return (
        comment.kind == "inbound" and bool(comment.at) and answers.filter(created_at__gt=comment.at).exists()
    )


def _comment(change: Change, report: Report, comment: Comment) -> None:
    at = comment.at or timezone.now()
    from_reporter = comment.kind == "inbound" and comment.author
    if not from_reporter and is_ours(report=report, external_id=comment.external_id, body=comment.body):
        return
    if comment.kind == "inbound":
        hear(
            change,
            report=report,
            body=comment.body,
            external_id=comment.external_id,
            at=at,
            author_name=comment.author,
        )
    else:
        message_import(
            change,
            report=report,
            kind=Message.Kind(comment.kind),
            body=comment.body,
            external_id=comment.external_id,
            at=at,
            author_name=comment.author,
            automatic=comment.automatic,
        )


def _apply_quietly(change: Change, result: Result) -> None:
    assert result.report is not None
    # Read again: an earlier record in this batch may have moved it.
    report, events = Report.objects.get(pk=result.report.pk), len(change.events)
    for comment in result.old_comments:
        _comment(change, report, comment)
    if record := result.record:
        history = result.arrival.history
        standing = Standing.objects.filter(report=report).first() or Standing(report=report)
        if record.verdict:
            verdict_apply(change, report=report, standing=standing, verdict=record.verdict)
        bounties_apply(change, report=report, standing=standing, bounties=record.bounties, history=history)
        standing.save()
    _count_as_updated(result, change, events)
