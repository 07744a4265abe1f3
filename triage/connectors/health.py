"""How each source is doing, as far as one person may know."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min, OuterRef, Subquery
from django.utils import timezone

from triage.connectors.models import Delivery, Source
from triage.connectors.outbox.models import Job
from triage.connectors.registry import CONNECTORS, OPTIONS, takes_webhooks
from triage.connectors.sources import secrets_of
from triage.programs.models import Program, User
from triage.programs.sealing import Unsealable


@dataclass(frozen=True)
class Health:
    source: Source
    last_delivery_at: datetime | None
    waiting: int
    failed: int
    lag_seconds: float | None
    """The age of the oldest delivery that waits, or else how long the last one waited."""
    poll_error: str

    @property
    def credentials_set(self) -> list[str]:
        """Their names alone."""
        try:
            stored = self.source.credentials | ({"secret": "set"} if secrets_of(self.source) else {})
        except Unsealable:
            return []
        return [option.name for option in OPTIONS[self.source.kind] if option.name in stored]

    @property
    def warning(self) -> str:
        try:
            signed = secrets_of(self.source)
        except Unsealable as error:
            return str(error)
        if takes_webhooks(self.source.kind) and not signed and "token" not in self.credentials_set:
            return "It has no secret, so its webhooks are refused."
        connector = CONNECTORS.get(self.source.kind)
        if connector and not connector.webhooks_carry_text and "token" not in self.credentials_set:
            return f"It has no API token, and {connector.label}'s webhooks carry no report text."
        return ""


def health_of(user: User, program: Program) -> dict[int, Health]:
    """By the source's id, in order of name."""
    deliveries = Delivery.objects.visible_to(user).within(program)
    last = deliveries.filter(source=OuterRef("pk")).order_by("-pk")
    sources = Source.objects.visible_to(user).within(program).order_by("name")
    waiting, failed = (
        {
            row["source"]: row
            for row in deliveries.filter(state=state)
            .values("source")
            .annotate(count=Count("pk"), oldest=Min("received_at"))
        }
        for state in (Delivery.State.WAITING, Delivery.State.FAILED)
    )
    polls = Job.objects.filter(source__program=program, kind=Job.Kind.POLL, failing_since__isnull=False)
    poll_errors = dict(polls.values_list("source", "note"))
    health = {}
    for source in sources.annotate(
        received=Subquery(last.values("received_at")[:1]), parsed=Subquery(last.values("parsed_at")[:1])
    ):
        queue = waiting.get(source.pk)
        start, end = (queue["oldest"], timezone.now()) if queue else (source.received, source.parsed)
        health[source.pk] = Health(
            source=source,
            last_delivery_at=source.received,
            waiting=queue["count"] if queue else 0,
            failed=failed[source.pk]["count"] if source.pk in failed else 0,
            lag_seconds=max((end - start).total_seconds(), 0) if start and end else None,
            poll_error=poll_errors.get(source.pk, ""),
        )
    return health
