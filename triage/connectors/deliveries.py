"""Storing what a source sent. It takes no lock, and reads nothing of it."""

import hashlib
from datetime import datetime

from triage.common.text import fitted
from triage.connectors.models import Delivery, Source
from triage.programs.doorbell import ring


def delivery_of(*, source: Source, body: bytes, origin: str, event: str = "", **fields: object) -> Delivery:
    """An unsaved delivery. The event counts towards its identity, since some bodies do not name theirs."""
    event = fitted(event, 100)
    return Delivery(
        program_id=source.program_id,
        source_id=source.pk,
        origin=origin,
        event=event,
        body=body,
        digest=hashlib.sha256(f"{event}\0".encode() + body).hexdigest(),
        **fields,
    )


def delivery_store(
    *,
    source: Source,
    body: bytes,
    origin: str,
    event: str = "",
    history: bool = False,
    received_at: datetime | None = None,
) -> None:
    """Keep the bytes, unless they are here already, and have them parsed once the transaction commits.

    `received_at` is for mail: when our mail server received it.
    """
    delivery = delivery_of(
        source=source, body=body, origin=origin, event=event, history=history, sent_at=received_at
    )
    Delivery.objects.bulk_create([delivery], ignore_conflicts=True)
    ring("intake.parse", source.program_id)
