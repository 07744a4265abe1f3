"""Bringing the search index to today's format after an upgrade, while the installation serves."""

import time

from triage.concurrency.locks import Batcher
from triage.findings.models import Message, Report
from triage.findings.search.index import messages_reindex, reports_index, waiting_entries
from triage.programs.models import Program

SLICE_SECONDS = 2


def reindex_waiting() -> bool:
    """Does a short slice, the latest reports first. Returns whether more is left."""
    batcher, deadline = Batcher(), time.monotonic() + SLICE_SECONDS
    while time.monotonic() < deadline:
        latest = waiting_entries().order_by("-pk")[: batcher.size]
        rows = list(latest.values_list("report", "message", "report__program", "message__program"))
        if not rows:
            return False
        reports, messages, *programs = ({pk for pk in column if pk} for column in zip(*rows, strict=True))
        with batcher.take(len(rows)):
            # Without the programs' locks, an edit or an erasure could be overwritten with the text before it.
            locked = Program.objects.select_for_update(no_key=True).filter(pk__in=set().union(*programs))
            list(locked.order_by("pk").values_list("pk"))
            reports_index(Report.objects.filter(pk__in=reports))
            messages_reindex(Message.objects.filter(pk__in=messages))
    return waiting_entries().exists()
