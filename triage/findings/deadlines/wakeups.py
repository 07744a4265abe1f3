"""Leaving findings for the sweep, when time or a wide change makes what is stored about them stale."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.concurrency.tasks import enqueue
from triage.findings.change import Change
from triage.findings.deadlines.models import Wakeup
from triage.findings.models import Finding
from triage.findings.states import CLOSED
from triage.programs.models import Program

REFRESHED_AT_ONCE = 250
IN_PLAY = Q(needs_attention=True) | ~Q(state__in=CLOSED)


def in_play(program: Program) -> QuerySet[Finding]:
    return Finding.objects.live().filter(IN_PLAY, program=program)


def wakeups_save(change: Change, *, times: Mapping[int, datetime | None], touch: bool = False) -> None:
    Wakeup.objects.bulk_create(
        [Wakeup(finding_id=pk, program=change.program, at=at, settle=touch) for pk, at in times.items()],
        update_conflicts=True,
        unique_fields=["finding"],
        update_fields=["at", "settle"] if touch else ["at"],
        batch_size=1000,
    )


def findings_refresh_later(change: Change, *, finding_ids: Sequence[int], touch: bool = False) -> None:
    """Have the sweep work out these findings' priority and deadlines again, as soon as it can."""
    if finding_ids:
        wakeups_save(change, times=dict.fromkeys(finding_ids, timezone.now()), touch=touch)
        enqueue("deadlines.tend", change.program.pk)


def findings_touch(change: Change, *, findings: QuerySet[Finding]) -> None:
    """Touch the most urgent in this change and the rest soon after, so that the lock is soon released."""
    ids = list(findings.order_by("-needs_attention", "-priority", "pk").values_list("pk", flat=True))
    for finding in Finding.objects.filter(pk__in=ids[:REFRESHED_AT_ONCE]).order_by("-priority", "pk"):
        change.touch(finding)
    findings_refresh_later(change, finding_ids=ids[REFRESHED_AT_ONCE:], touch=True)
