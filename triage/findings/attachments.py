"""Keeping the files that come with a report."""

import hashlib
import uuid

from django.core.files import File

from triage.common.errors import NotFound
from triage.common.text import fitted
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Attachment, Report


def attachment_add(
    change: Change, *, report: Report, name: str, content: File, content_type: str = ""
) -> Attachment:
    """Store a file under a name of our own. The same file again is the same attachment."""
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    identity = {"report": report, "name": fitted(name, 255) or "attachment", "sha256": digest.hexdigest()}
    if known := Attachment.objects.filter(**identity).first():
        return known
    attachment = Attachment(**identity, size=content.size, content_type=fitted(content_type, 255))
    attachment.file.save(f"{change.program.pk}/{uuid.uuid4().hex}", content)
    change.record(Action.REPORT_ATTACHED, report=report, attachment=attachment.pk)
    return attachment


def attachment_open(attachment: Attachment) -> File:
    try:
        return attachment.file.open("rb")
    except (FileNotFoundError, ValueError):
        raise NotFound("This attachment's file is no longer in storage.") from None
