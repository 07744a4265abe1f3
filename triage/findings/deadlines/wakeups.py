"""Leaving findings for the sweep, when time or a wide change makes what is stored about them stale."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.findings.change import Change
from triage.findings.deadlines.models import Wakeup
from triage.findings.models import Finding
from triage.findings.states import CLOSED
from triage.programs.doorbell import ring
from triage.programs.models import Program

SETTLED_AT_ONCE = 250
IN_PLAY = Q(needs_attention=True) | ~Q(state__in=CLOSED)


def in_play(program: Program) -> QuerySet[Finding]:
    return Finding.objects.live().filter(IN_PLAY, program=program)


def wakeups_set(change: Change, *, times: Mapping[int, datetime | None], settle: bool = False) -> None:
    Wakeup.objects.bulk_create(
        [Wakeup(finding_id=pk, program=change.program, at=at, settle=settle) for pk, at in times.items()],
        update_conflicts=True,
        unique_fields=["finding"],
        update_fields=["at", "settle"] if settle else ["at"],
        batch_size=1000,
    )


def findings_wake(change: Change, *, finding_ids: Sequence[int], settle: bool = False) -> None:
    """Have the sweep work out these findings' priority and deadlines again, as soon as it can."""
    if finding_ids:
        wakeups_set(change, times=dict.fromkeys(finding_ids, timezone.now()), settle=settle)
        ring("deadlines.tend", change.program.pk)


def findings_resettle(change: Change, *, findings: QuerySet[Finding]) -> None:
    """Settle the most urgent with this change and the rest soon after, so the lock is held briefly."""
    ids = list(findings.order_by("-needs_attention", "-priority", "pk").values_list("pk", flat=True))
    for finding in Finding.objects.filter(pk__in=ids[:SETTLED_AT_ONCE]).order_by("-priority", "pk"):
        change.touch(finding)
    findings_wake(change, finding_ids=ids[SETTLED_AT_ONCE:], settle=True)
