"""Parsing a program's stored deliveries: live ones first, a turn at a time, and none blocking another."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence

from django.db import InterfaceError, OperationalError
from django.db.models import F
from django.db.models.functions import Length
from django.utils import timezone

from triage.common.errors import BadInput, TriageError
from triage.common.inputs import MB
from triage.common.text import storable
from triage.concurrency.leases import try_lease
from triage.concurrency.locks import Batcher
from triage.connectors.arrivals import Arrival
from triage.connectors.base import Context
from triage.connectors.mail.parsing import mail_record
from triage.connectors.models import Deliveries, Delivery, Source
from triage.connectors.records import Unhandled
from triage.connectors.registry import CONNECTORS
from triage.workflows.recording import arrivals_record

logger = logging.getLogger(__name__)

SLICE_SECONDS = 1.0
BATCH_BYTES = 2 * MB
MAX_CRASHES = 3
_OUTAGES = (OperationalError, InterfaceError, OSError)
"""The database's or the disk's trouble, not a delivery's: the sweep comes back to it."""


def waiting_deliveries(program_id: int) -> Deliveries:
    return Delivery.objects.waiting().filter(program=program_id).order_by("history", "pk")


def parse_waiting(program_id: int, *, seconds: float = SLICE_SECONDS) -> int:
    """Parse for about `seconds`. Returns how many were done: none if another parser holds the program."""
    if not waiting_deliveries(program_id).exists():
        return 0
    done, deadline, batcher = 0, time.monotonic() + seconds, Batcher()
    with try_lease(f"parse:{program_id}") as lease:
        if lease and lease.inherited:
            # The last parser died, perhaps of one of these. Each is now tried alone.
            suspects = [delivery.pk for delivery in _next(program_id, Batcher.LARGEST)]
            Delivery.objects.filter(pk__in=suspects).update(crashes=F("crashes") + 1)
        while lease and lease.keep() and (batch := _next(program_id, batcher.size)):
            _take_in(batch, batcher)
            done += len(batch)
            if time.monotonic() > deadline:
                break
    return done


def _next(program_id: int, count: int) -> list[Delivery]:
    """The next few that are all live or all history, and fit in memory together."""
    rows = list(
        waiting_deliveries(program_id).values_list("pk", "history", "crashes", Length("body"))[:count]
    )
    chosen, size = list[int](), 0
    for pk, history, crashes, length in rows:
        size += length
        if chosen and (history != rows[0][1] or crashes or rows[0][2] or size > BATCH_BYTES):
            break
        chosen.append(pk)
    return list(Delivery.objects.filter(pk__in=chosen).order_by("pk").prefetch_related("source"))


def _take_in(batch: Sequence[Delivery], batcher: Batcher) -> None:
    try:
        read = [(delivery, _read(delivery)) for delivery in batch]
        with batcher.take(len(batch)):
            _record(batch[0].program_id, read)
    except _OUTAGES:
        raise
    except Exception as error:
        if len(batch) > 1:
            for delivery in batch:
                _take_in([delivery], batcher)
            return
        logger.exception("Delivery %s could not be taken in, and is set aside.", batch[0].pk)
        reason = (
            error
            if isinstance(error, TriageError)
            else f"a fault of ours ({type(error).__name__}); see the log"
        )
        _finish([batch[0].pk], Delivery.State.FAILED, reason=str(reason))


def _read(delivery: Delivery) -> Arrival | TriageError | Unhandled:
    source, body = delivery.source, bytes(delivery.body)
    fetched = delivery.origin in {Delivery.Origin.FETCH, Delivery.Origin.POLL}
    try:
        if delivery.crashes >= MAX_CRASHES:
            raise BadInput(f"the worker stopped {MAX_CRASHES} times while reading it")
        if source.kind == Source.Kind.EMAIL:
            record = mail_record(body, received=delivery.sent_at)
        else:
            connector = CONNECTORS[source.kind]
            context = Context(event=delivery.event, fetched_at=delivery.received_at if fetched else None)
            record = connector.parse(connector.decode(body), context)
    except (BadInput, Unhandled) as refusal:
        return refusal
    return Arrival(record, source, delivery.origin, history=delivery.history)


def _record(program_id: int, read: Sequence[tuple[Delivery, Arrival | TriageError | Unhandled]]) -> None:
    arrivals = {delivery.pk: item for delivery, item in read if isinstance(item, Arrival)}
    refusals = {delivery.pk: item for delivery, item in read if not isinstance(item, Arrival)}
    by_report = defaultdict[int | None, list[int]](list)
    results = arrivals_record(program_id, list(arrivals.values())) if arrivals else []
    for pk, result in zip(arrivals, results, strict=True):
        if result.refusal:
            refusals[pk] = result.refusal
        else:
            by_report[result.report.pk if result.report else None].append(pk)
        if result.erased:
            Delivery.objects.filter(pk=pk).update(body=b"")
    for report_id, pks in by_report.items():
        _finish(pks, Delivery.State.DONE, report_id=report_id)
    for pk, refusal in refusals.items():
        state = Delivery.State.IGNORED if isinstance(refusal, Unhandled) else Delivery.State.FAILED
        _finish([pk], state, reason=str(refusal))


def _finish(pks: list[int], state: str, *, reason: str = "", report_id: int | None = None) -> None:
    Delivery.objects.filter(pk__in=pks).update(
        state=state, reason=storable(reason[:1000]), report=report_id, parsed_at=timezone.now()
    )
