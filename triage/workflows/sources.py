"""What a lead does to sources and their deliveries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db.models import QuerySet

from triage.common.errors import Conflict
from triage.concurrency.tasks import enqueue
from triage.connectors.models import Delivery, Source
from triage.connectors.sources import previous_secret_retire, source_create, source_update
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting


@contextmanager
def _managing(actor: User, source_id: int) -> Iterator[tuple[Change, Source]]:
    program_id = Source.objects.get_visible(actor, pk=source_id).program_id
    with acting(actor, program_id, Right.MANAGE) as change:
        yield change, Source.objects.get(pk=source_id)


def source_add(*, actor: User, program_id: int, name: str, kind: str, values: Mapping[str, str]) -> Source:
    with acting(actor, program_id, Right.MANAGE) as change:
        source = source_create(change, name=name, kind=kind)
        source_update(change, source=source, values=values)
    return source


def source_edit(
    *, actor: User, source_id: int, values: Mapping[str, str], active: bool | None = None
) -> list[str]:
    """Returns the names of what changed."""
    with _managing(actor, source_id) as (change, source):
        return source_update(change, source=source, values=values, active=active)


def secret_retire(*, actor: User, source_id: int) -> None:
    """Stop taking the replaced secret now."""
    with _managing(actor, source_id) as (change, source):
        previous_secret_retire(change, source=source)


def _replay(change: Change, source: Source, deliveries: QuerySet[Delivery]) -> int:
    count = deliveries.update(state=Delivery.State.WAITING, reason="", crashes=0, parsed_at=None)
    if count:
        change.record(Action.SOURCE_REPLAYED, source=source.name, deliveries=count)
        enqueue("intake.parse", change.program.pk)
    return count


def failures_replay(*, actor: User, source_id: int) -> int:
    with _managing(actor, source_id) as (change, source):
        failed = Delivery.objects.visible_to(actor).filter(
            program=change.program, state=Delivery.State.FAILED
        )
        return _replay(change, source, failed.filter(source=source))


def delivery_replay(*, actor: User, delivery_id: int) -> None:
    """Parse it again. What it has already brought is not doubled."""
    delivery = Delivery.objects.defer("body").get_visible(actor, pk=delivery_id)
    with _managing(actor, delivery.source_id) as (change, source):
        if delivery.origin == Delivery.Origin.FILE:
            raise Conflict("This came from a file or a form. Import that again instead.")
        _replay(change, source, Delivery.objects.filter(pk=delivery_id))


def delivery_dismiss(*, actor: User, delivery_id: int) -> None:
    """Take a failure off the list. Its bytes stay."""
    delivery = Delivery.objects.defer("body").get_visible(actor, pk=delivery_id)
    with _managing(actor, delivery.source_id) as (change, source):
        failed = Delivery.objects.filter(pk=delivery_id, state=Delivery.State.FAILED)
        if not failed.update(state=Delivery.State.IGNORED):
            raise Conflict("Only a failed delivery can be dismissed.")
        change.record(Action.SOURCE_FAILURE_DISMISSED, source=source.name, delivery=delivery_id)
