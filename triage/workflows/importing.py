"""Reports that staff bring in: a file's, in short transactions with flat memory, or one entered by hand."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from triage.common.errors import BadInput, TriageError
from triage.common.incoming import IncomingReport
from triage.common.inputs import MAX_RECORD_BYTES, MB
from triage.concurrency.locks import Batcher
from triage.connectors.arrivals import Arrival
from triage.connectors.deliveries import delivery_of
from triage.connectors.models import Delivery, Source
from triage.connectors.records import (
    DUPLICATE,
    Attached,
    Decision,
    Entry,
    Problem,
    Record,
    Unhandled,
    Verdict,
)
from triage.connectors.sources import name_check, source_on_demand
from triage.findings.details import cwe_check
from triage.findings.models import Report
from triage.findings.reports import NAME_LIMIT, Stored
from triage.programs.access import Right
from triage.programs.days import day_check
from triage.programs.models import User
from triage.programs.validation import length_check
from triage.workflows.change import acting, begin
from triage.workflows.intake import BATCH_BYTES, Result, arrivals_record

logger = logging.getLogger(__name__)

FILES, KNOWN_ISSUES = "import", "known-issues"

STAFF = "staff"
MAX_ATTACHMENTS = 10


@dataclass
class Tally:
    read: int = 0
    new: int = 0
    updated: int = 0
    known: int = 0
    skipped: int = 0
    refused: int = 0

    def __str__(self) -> str:
        optional = {"updated": self.updated, "skipped": self.skipped}
        counts = {"new": self.new, "already known": self.known, "refused": self.refused}
        counts |= {label: count for label, count in optional.items() if count}
        return ", ".join(f"{count} {label}" for label, count in counts.items())


@dataclass
class Importer:
    program_id: int
    source_name: str | None = None
    known_issues: bool = False
    actor: User | None = None
    tally: Tally = field(default_factory=Tally)
    _sources: dict[str | None, Source] = field(default_factory=dict)
    _batcher: Batcher = field(default_factory=Batcher)

    def __post_init__(self) -> None:
        if self.source_name:
            name_check(self.source_name)

    def run(self, entries: Iterable[Entry]) -> Iterator[list[Problem]]:
        """Yields after each batch has been committed, with what was refused in it."""
        batch, size = list[Entry](), 0
        try:
            for entry in entries:
                batch.append(entry)
                size += len(entry.raw) if isinstance(entry, Record) else 0
                if len(batch) >= self._batcher.size or size > BATCH_BYTES:
                    full, batch, size = batch, [], 0
                    yield self._record_batch(full)
        except TriageError:
            yield self._record_batch(batch)
            raise
        if batch:
            yield self._record_batch(batch)

    def _record_batch(self, batch: list[Entry]) -> list[Problem]:
        arrivals = [self._arrival(entry) for entry in batch if not isinstance(entry, Problem)]
        outcomes = iter(self._store(arrivals) if arrivals else [])
        problems = []
        for entry in batch:
            outcome = entry if isinstance(entry, Problem) else next(outcomes)
            if isinstance(outcome, Problem):
                problems.append(outcome)
            elif isinstance(outcome.refusal, Unhandled):
                self.tally.skipped += 1
            elif outcome.refusal:
                problems.append(Problem(entry.place, str(outcome.refusal)))
            else:
                setattr(self.tally, outcome.stored, getattr(self.tally, outcome.stored) + 1)
        self.tally.read += len(batch)
        self.tally.refused += len(problems)
        return problems

    def _store(self, arrivals: list[Arrival]) -> list[Result | Problem]:
        try:
            with self._batcher.take(len(arrivals)):
                results = arrivals_record(self.program_id, arrivals, actor=self.actor)
                deliveries_keep(results)
            return list(results)
        except (OperationalError, InterfaceError, OSError):
            raise
        except Exception as error:
            if len(arrivals) > 1:
                return [outcome for arrival in arrivals for outcome in self._store([arrival])]
            logger.exception("A record could not be imported.")
            cause = error if isinstance(error, TriageError) else f"a fault of ours ({type(error).__name__})"
            return [Problem(arrivals[0].record.place, str(cause))]

    def _arrival(self, entry: Record | Decision) -> Arrival:
        if isinstance(entry, Decision):
            entry = Record(entry.id, verdict=Verdict(DUPLICATE, duplicate_of=entry.of), place=entry.place)
        if entry.platform not in self._sources:
            self._sources[entry.platform] = self._source(entry.platform)
        return Arrival(
            entry,
            self._sources[entry.platform],
            Delivery.Origin.FILE,
            # A mail has no state to say that it is dealt with, so a reporter's last word is owed an answer.
            history=entry.thread is None,
            known_issue=self.known_issues,
        )

    def _source(self, platform: str | None) -> Source:
        with begin(self.program_id, self.actor) as change:
            of_platform = Source.objects.filter(program=change.program, kind=platform or "").order_by("pk")
            default = platform or (KNOWN_ISSUES if self.known_issues else FILES)
            existing = None if self.source_name else of_platform.first()
            return existing or source_on_demand(change, name=self.source_name or default)


def deliveries_keep(results: Iterable[Result]) -> None:
    """Keep the line, row or message behind each report that was added or changed."""
    deliveries = [
        delivery_of(
            source=result.arrival.source,
            body=record.raw,
            origin=Delivery.Origin.FILE,
            event=record.format,
            history=result.arrival.history,
            state=Delivery.State.DONE,
            parsed_at=timezone.now(),
            report=result.report,
        )
        for result in results
        if result.stored != Stored.KNOWN and not result.erased and (record := result.arrival.record).raw
    ]
    Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)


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
