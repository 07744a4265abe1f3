"""Sending replies, states and severities to a report's platform, or its reporter's mailbox."""

import re
from email.utils import parseaddr

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from triage.common.text import fitted, storable
from triage.connectors.http.errors import Refused
from triage.connectors.mail.smtp import mail_compose, mail_send, mail_transcript
from triage.connectors.models import Source
from triage.connectors.outbox.echo import conflict_clear, conflict_flag, conflicts_of, same_text
from triage.connectors.outbox.jobs import sync_of
from triage.connectors.outbox.models import Job, Mirror, Sync
from triage.connectors.outbox.write_back import WRITE_BACK_OFF
from triage.connectors.records import DUPLICATE
from triage.connectors.remote import NeedsManualCheck, Platform, Position
from triage.connectors.remotes import platform_of
from triage.findings.answers import reply_text
from triage.findings.change import Change
from triage.findings.flags import flags_clear
from triage.findings.models import Finding, Message, Report
from triage.findings.states import UNDECIDED, VALID, State
from triage.findings.wording import templates_of
from triage.workflows.change import begin
from triage.workflows.outbox.attempt import Attempt, Skip
from triage.workflows.outbox.inbound import source_in


def report_in(job: Job) -> Report:
    assert job.report is not None
    return job.report


def stuck_detail(job: Job) -> str:
    return f"Sending to {job.source} failed for R-{job.report_id}. A lead can retry it in the outbox."


def mode_check(attempt: Attempt) -> None:
    """The switch counts as it stands now. What was decided during a dry run stays dry."""
    source = source_in(attempt.job)
    mode = sync_of(source).write_back
    if mode == Sync.WriteBack.OFF or not source.active:
        raise Skip(WRITE_BACK_OFF)
    attempt.dry_run = mode == Sync.WriteBack.DRY_RUN or attempt.job.data["dry_run"]


def platform_open(attempt: Attempt) -> Platform:
    platform = platform_of(source_in(attempt.job), dry_run=attempt.dry_run)
    attempt.http = platform.http
    return platform


def delivered(change: Change, attempt: Attempt, note: str = "") -> None:
    attempt.finish(note)
    if not attempt.dry_run:
        unstuck(change, attempt.job)


def unstuck(change: Change, job: Job) -> None:
    flags_clear(change, flags=report_in(job).flags.filter(detail=stuck_detail(job)))


def _sendable(job: Job) -> Message | None:
    """The job's reply, unless it was withdrawn or has left. Only replies: a note never gets this far."""
    replies = Message.objects.filter(
        pk=job.message_id or 0, kind=Message.Kind.REPLY, cancelled_at=None, sent_at=None
    )
    with begin(job.program_id) as change:  # An undo that began inside its window has ended by now.
        message = replies.filter(send_after__lte=timezone.now()).first()
        finding = change.finding_of(report_in(job))
        if message and finding and finding.embargoed and finding.original_id != job.report_id:
            _uncite(change, message, finding, report_in(job))
    return message


def _uncite(change: Change, message: Message, finding: Finding, report: Report) -> None:
    """A reply to a duplicate, written before the embargo, must not name the original after it."""
    templates = templates_of(change.program)
    shape = ".*?".join(map(re.escape, re.split(r"\{\w+\}", templates[DUPLICATE])))
    if finding.original and re.fullmatch(shape, message.body, re.DOTALL):
        message.body = reply_text(change, finding, finding.original, report, DUPLICATE, templates, "")
        message.save(update_fields=["body"])


def _mark_sent(attempt: Attempt, message: Message | None, external_id: str = "") -> None:
    if message is None or attempt.dry_run:
        return
    row, external_id = Message.objects.filter(pk=message.pk), fitted(external_id, 255)
    row.update(sent_at=timezone.now())
    if external_id and not Message.objects.filter(report=message.report_id, external_id=external_id).exists():
        row.update(external_id=external_id)


def reply(attempt: Attempt) -> None:
    job = attempt.job
    if (message := _sendable(job)) is None:
        raise Skip("The reply was withdrawn, or has been sent.")
    mode_check(attempt)
    mailed = source_in(job).kind == Source.Kind.EMAIL
    external_id = _mail(attempt, message) if mailed else _comment(attempt, platform_open(attempt), message)
    with begin(job.program_id) as change:
        _mark_sent(attempt, message, external_id)
        delivered(change, attempt)


def _comment(attempt: Attempt, platform: Platform, message: Message) -> str:
    job, report = attempt.job, report_in(attempt.job)
    if message.external_id:  # Its echo has come back.
        return message.external_id
    overruled = job.kind == Job.Kind.REPLY and job.data.pop("overruled", False)
    if job.uncertain and not overruled:
        others = set(report.messages.values_list("external_id", flat=True))
        for name, body in attempt.read(platform.replies, report.external_id).items():
            if name not in others and same_text(body, message.body):
                return name
    return attempt.write(platform.reply, report.external_id, message.body)


def _mail(attempt: Attempt, message: Message) -> str:
    """A retry has the same Message-ID, by which mail programs drop a second copy."""
    report = report_in(attempt.job)
    if not (report.reporter and report.reporter.email):
        raise Refused(f"{report} has no address to reply to.")
    sender = source_in(attempt.job).settings.get("reply_from") or settings.DEFAULT_FROM_EMAIL
    identity = (
        f"reply-{message.pk}.{message.created_at.timestamp():.6f}@{parseaddr(sender)[1].rpartition('@')[2]}"
    )
    theirs = report.messages.filter(Q(kind=Message.Kind.INBOUND) & ~Q(external_id="")).last()
    thread = [report.external_id, *([theirs.external_id] if theirs else [])]
    references = [f"<{name}>" for name in thread if re.fullmatch(r"[!-;=?-~]+", name)]
    headers = {
        "Message-ID": f"<{identity}>",
        **({"Auto-Submitted": "auto-replied"} if message.automatic else {}),
    }
    if references:
        headers |= {"In-Reply-To": references[-1], "References": " ".join(references)}
    subject = report.title if report.title.lower().startswith("re:") else f"Re: {report.title}"
    mail = mail_compose(
        to=[report.reporter.email], subject=subject, body=message.body, sender=sender, headers=headers
    )
    attempt.save(transcript=storable(mail_transcript(mail)))
    if not attempt.dry_run:
        attempt.write(mail_send, mail)
    return identity


def _wanted(job: Job, platform: Platform) -> Position:
    report, verdict = report_in(job), job.data["verdict"]
    if report.link != Report.Link.CONFIRMED and verdict not in {State.NEW, State.SPAM}:
        raise Skip("Its link is no longer confirmed.")
    citable = verdict == DUPLICATE and not (report.finding and report.finding.embargoed)
    original = Report.objects.filter(
        pk=job.data["original"] or 0, platform=report.platform, known_issue=False
    )
    name = original.values_list("external_id", flat=True).first() if citable else None
    return Position(platform.states[verdict], name or "")


def _last_known(report: Report, platform: Platform) -> str:
    mirror, standing = Mirror.objects.filter(report=report).first(), getattr(report, "standing", None)
    heard = platform.states.get(standing.state if standing else "", platform.states[State.NEW])
    return mirror.state if mirror else heard


def _may_overwrite(job: Job, platform: Platform, theirs: str) -> bool:
    """Not if someone there has decided something that our reviewer had not seen."""
    if job.data.get("overruled") or theirs in {platform.states[state] for state in UNDECIDED}:
        return True
    news = conflicts_of(report_in(job)).filter(created_at__gte=job.created_at)
    return theirs == _last_known(report_in(job), platform) and not news.exists()


def state(attempt: Attempt) -> None:
    job, report = attempt.job, report_in(attempt.job)
    mode_check(attempt)
    platform, message = platform_open(attempt), _sendable(job)
    wanted = _wanted(job, platform)
    if platform.http.offline:
        current = Position(_last_known(report, platform))
    else:
        current = attempt.read(platform.position, report.external_id)
    theirs = platform.alike.get(current.state, current.state)
    relinked = current.original and wanted.original and current.original != wanted.original
    note, external_id = "", ""
    if theirs == wanted.state and not relinked:
        note = f"It was “{current.state}” there already."
        external_id = _comment(attempt, platform, message) if message else ""
    elif _may_overwrite(job, platform, theirs):
        text = message.body if message else ""
        attempt.write(platform.move, report.external_id, current=current, wanted=wanted, message=text)
    else:
        if not attempt.dry_run:
            with begin(job.program_id) as change:
                conflict_flag(change, report=report, theirs=current.state)
        raise NeedsManualCheck(
            f"It was set to “{current.state}” on {platform.label} meanwhile, which this would overwrite."
        )
    with begin(job.program_id) as change:
        _mark_sent(attempt, message, external_id)
        delivered(change, attempt, note)
        if not attempt.dry_run:
            Mirror.objects.update_or_create(
                report=report, defaults={"state": wanted.state, "written_at": timezone.now()}
            )
            conflict_clear(change, report=report)


def severity(attempt: Attempt) -> None:
    job, report = attempt.job, report_in(attempt.job)
    finding = report.finding
    if not finding or finding.state not in VALID or report.link != Report.Link.CONFIRMED:
        raise Skip("The report is no longer accepted.")
    mode_check(attempt)
    grade = platform_open(attempt).grade
    attempt.write(grade, report.external_id, severity=finding.severity, vector=finding.cvss_vector)
    with begin(job.program_id) as change:
        delivered(change, attempt)
        if not attempt.dry_run:
            conflict_clear(change, report=report, severity=True)
