"""One report that a member enters, through the form or the API."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from triage.common.errors import BadInput
from triage.common.incoming import IncomingReport
from triage.common.inputs import MAX_RECORD_BYTES, MB
from triage.connectors.arrivals import Arrival
from triage.connectors.models import Delivery, Source
from triage.connectors.records import Attached, Record
from triage.connectors.sources import source_on_demand
from triage.findings.details import cwe_check
from triage.findings.models import Report
from triage.findings.reports import NAME_LIMIT, Stored
from triage.programs.access import Right
from triage.programs.days import day_check
from triage.programs.models import User
from triage.programs.validation import length_check
from triage.workflows.change import acting
from triage.workflows.importing import deliveries_keep
from triage.workflows.intake import arrivals_record

STAFF = "staff"
MAX_ATTACHMENTS = 10


def report_enter(
    *,
    actor: User,
    program_id: int,
    incoming: IncomingReport,
    source_name: str = STAFF,
    known_issue: bool = False,
    files: Sequence[UploadedFile] = (),
) -> tuple[Report, Stored]:
    """Entering the same id again brings that report up to date."""
    raw = json.dumps(asdict(incoming), default=str, ensure_ascii=False).encode(errors="backslashreplace")
    if len(raw) > MAX_RECORD_BYTES:
        raise BadInput(
            f"The report is over {MAX_RECORD_BYTES // MB} MB, the limit. Attach the long part as a file."
        )
    for name in ("external_id", "reporter", "reporter_email", "cvss_vector", "weakness", "asset"):
        length_check(name, getattr(incoming, name), NAME_LIMIT)
    cwe_check(incoming.cwe)
    if incoming.submitted_at:
        day_check(incoming.submitted_at)
        if incoming.submitted_at > timezone.now():
            raise BadInput("The time of submission is in the future.")
    record = Record(
        incoming.external_id, incoming, files=_attached(files), format="Entered by staff", raw=raw
    )
    with transaction.atomic():
        with acting(actor, program_id, Right.TRIAGE) as change:
            source = source_on_demand(change, name=source_name)
        if source.kind != Source.Kind.FILE:
            raise BadInput(f"Only {source.get_kind_display()} itself adds reports to “{source}”.")
        arrival = Arrival(record, source, Delivery.Origin.FILE, known_issue=known_issue)
        (result,) = arrivals_record(program_id, [arrival], actor=actor)
        if result.refusal:
            raise result.refusal
        deliveries_keep([result])
    assert result.report is not None
    return result.report, result.stored


def _attached(files: Sequence[UploadedFile]) -> tuple[Attached, ...]:
    limit = settings.BOUNTY_MAX_ATTACHMENT_BYTES
    if len(files) > MAX_ATTACHMENTS:
        raise BadInput(f"Attach at most {MAX_ATTACHMENTS} files.")
    if large := next((file for file in files if (file.size or 0) > limit), None):
        raise BadInput(f"{large.name} is over {limit / MB:g} MB, the limit for an attachment.")
    return tuple(Attached(file.name or "", file.content_type or "", file.read()) for file in files)
