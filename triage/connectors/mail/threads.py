"""Whether a mail is a new report, or a message in the conversation on one."""

from dataclasses import dataclass, replace

from django.db.models.functions import Lower

from triage.common.incoming import IncomingReport
from triage.common.text import fitted
from triage.connectors.aliases import aliases_add, report_by_id, reports_by_alias
from triage.connectors.generic.parsing import derived_id
from triage.connectors.mail.parsing import PLATFORM
from triage.connectors.models import Source
from triage.connectors.records import Comment, Record, Thread, Unhandled
from triage.findings.change import Change
from triage.findings.models import Report
from triage.findings.reports import NAME_LIMIT
from triage.programs.models import User


@dataclass(frozen=True)
class Mail:
    report: IncomingReport
    thread: Thread

    @property
    def sender(self) -> str:
        return fitted(self.report.reporter or "", NAME_LIMIT)

    @property
    def fingerprint(self) -> str:
        """Senders choose their Message-IDs, so the id alone does not make two mails the same."""
        report = self.report
        return f"mail {derived_id(report.external_id, report.reporter, report.title, report.body)}"


def mail_thread(change: Change, record: Record, mail: Mail) -> Record:
    """The record as it should be stored: a report, or a comment on the report that it names."""
    if seen := reports_by_alias(change.program, PLATFORM, [mail.fingerprint]):
        return replace(record, external_id=seen[0].external_id, report=None)
    own_id = record.external_id
    if reports_by_alias(change.program, PLATFORM, [own_id]) or report_by_id(change.program, PLATFORM, own_id):
        own_id = f"{own_id}#{mail.fingerprint[-8:]}"
    for parent in _parents(change, mail):
        if comment := _comment(change, parent, mail, own_id):
            return replace(record, external_id=parent.external_id, report=None, comments=(comment,))
    if mail.thread.automatic == "answer":
        raise Unhandled("A bounce, an automatic answer or one of our own notices.")
    return replace(record, external_id=own_id, report=replace(mail.report, external_id=own_id))


def mail_remember(report: Report, mail: Mail, *, opens: bool) -> None:
    """The addresses that a report was sent to are the team's, as far as its thread goes."""
    mailboxes = [_mailbox_key(report, address) for address in mail.thread.recipients[:3]] if opens else []
    aliases_add(report, [mail.fingerprint, mail.report.external_id, *mailboxes])


def _mailbox_key(report: Report, address: str) -> str:
    return f"mailbox {derived_id(report.reference, address)}"


def _parents(change: Change, mail: Mail) -> list[Report]:
    ids = [fitted(parent, NAME_LIMIT) for parent in mail.thread.parents]
    if not ids:
        return []
    theirs = Report.objects.filter(
        reporter__program=change.program, reporter__platform=PLATFORM, reporter__handle=mail.sender
    )
    answered = theirs.filter(messages__external_id__in=ids)
    return reports_by_alias(change.program, PLATFORM, ids) or list(answered[:1])


def _comment(change: Change, parent: Report, mail: Mail, own_id: str) -> Comment | None:
    """None for a stranger's mail. It may be another bug, which must not be buried in this thread."""
    handle = parent.reporter.handle if parent.reporter else None
    comment = Comment(own_id, "note", mail.report.body or "", mail.report.submitted_at, mail.sender)
    if mail.thread.automatic == "answer":
        return replace(comment, automatic=True)
    if mail.sender == handle:
        return replace(comment, kind="inbound")
    if not _is_team(change, parent, mail.sender):
        return None
    told = handle in mail.thread.recipients
    return replace(comment, kind="reply" if told else "note", automatic=bool(mail.thread.automatic))


def _is_team(change: Change, parent: Report, address: str) -> bool:
    mailboxes = Source.objects.filter(program=change.program, kind=Source.Kind.EMAIL)
    ours = {
        source.settings.get(key, "").lower() for source in mailboxes for key in ("reply_from", "username")
    }
    members = User.objects.filter(memberships__program=change.program).values_list(Lower("email"), flat=True)
    written_to = reports_by_alias(change.program, PLATFORM, [_mailbox_key(parent, address)])
    return bool(address) and (address in ours or address in members or bool(written_to))
