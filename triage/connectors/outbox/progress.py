"""How a source's polling, backfill and write-back stand."""

from dataclasses import dataclass
from datetime import UTC, datetime

from triage.connectors.models import Source
from triage.connectors.outbox.jobs import sync_of
from triage.connectors.outbox.models import Job
from triage.connectors.remotes import is_connected


@dataclass(frozen=True)
class Progress:
    connected: bool
    write_back: str
    poll_seconds: int
    polled_at: datetime | None
    poll_error: str
    backfill: str
    """Empty if there never was one, else the state of its job."""
    backfill_note: str
    backfill_listed: int
    fetches_waiting: int


def progress_of(source: Source) -> Progress:
    sync = sync_of(source)
    poll = source.jobs.filter(kind=Job.Kind.POLL).first() or Job()
    backfill = source.jobs.filter(kind=Job.Kind.BACKFILL).order_by("pk").last() or Job(state="")
    polled = poll.data.get("polled")
    return Progress(
        connected=is_connected(source),
        write_back=sync.write_back,
        poll_seconds=sync.poll_seconds,
        polled_at=datetime.fromtimestamp(polled, UTC) if polled else None,
        poll_error=poll.note if poll.failing_since else "",
        backfill=backfill.state,
        backfill_note=backfill.note,
        backfill_listed=backfill.data.get("listed", 0),
        fetches_waiting=source.jobs.pending().filter(kind__in=[Job.Kind.FETCH, Job.Kind.DOWNLOAD]).count(),
    )
