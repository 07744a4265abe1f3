"""A source's connection: testing it, polling it, bringing in its history, and writing back to it."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from triage.common.errors import Conflict
from triage.connectors.models import Source
from triage.connectors.outbox.channels import sync_set
from triage.connectors.outbox.jobs import jobs_add, lane_enqueue, source_job
from triage.connectors.outbox.models import Job
from triage.connectors.remotes import REMOTES, is_connected, remote_of
from triage.findings.actions import Action
from triage.programs.access import Right, require
from triage.programs.models import User
from triage.workflows.change import acting


def _poll_job(source: Source) -> Job:
    return source_job(source, Job.Kind.POLL, key=f"poll:{source.pk}", summary="New and changed reports")


def polls_ensure() -> None:
    """Give each source that can be polled its standing job, which then schedules itself."""
    polled = Job.objects.pending().filter(lane=Job.Lane.READ, target=OuterRef("pk"), kind=Job.Kind.POLL)
    sources = Source.objects.filter(~Exists(polled), active=True, kind__in=REMOTES).exclude(
        sealed_credentials=""
    )
    jobs_add(_poll_job(source) for source in sources if is_connected(source))


def _managed(actor: User, source_id: int) -> Source:
    source = Source.objects.get_visible(actor, pk=source_id)
    require(actor, source.program, Right.MANAGE)
    return source


def _usable(actor: User, source_id: int) -> Source:
    source = _managed(actor, source_id)
    remote_of(source)
    if not source.active:
        raise Conflict(f"{source} is turned off.")
    return source


def connection_test(*, actor: User, source_id: int) -> str:
    """What the credentials can see. A failure is raised with its cause."""
    return remote_of(_managed(actor, source_id)).check()


def poll_now(*, actor: User, source_id: int) -> None:
    source = _usable(actor, source_id)
    with acting(actor, source.program_id, Right.MANAGE):
        jobs_add([_poll_job(source)])
        job = source.jobs.get(kind=Job.Kind.POLL)
        source.jobs.filter(pk=job.pk).update(due_at=timezone.now(), data=job.data | {"asked": True})


def backfill_start(*, actor: User, source_id: int) -> None:
    """Start from the oldest report, or go on from where a failed backfill stopped."""
    source = _usable(actor, source_id)
    with acting(actor, source.program_id, Right.MANAGE) as change:
        unfinished = source.jobs.unfinished().filter(kind=Job.Kind.BACKFILL)
        if unfinished.update(
            state=Job.State.PENDING, due_at=timezone.now(), finished_at=None, note="", failing_since=None
        ):
            lane_enqueue(Job.Lane.READ, source.pk)
        else:
            jobs_add(
                [source_job(source, Job.Kind.BACKFILL, priority=Job.Priority.LISTING, summary="All reports")]
            )
        change.record(Action.SOURCE_BACKFILL_STARTED, source=source.name)


def sync_change(
    *, actor: User, source_id: int, write_back: str | None = None, poll_seconds: int | None = None
) -> None:
    with acting(actor, _managed(actor, source_id).program_id, Right.MANAGE) as change:
        sync_set(
            change, source=Source.objects.get(pk=source_id), write_back=write_back, poll_seconds=poll_seconds
        )
