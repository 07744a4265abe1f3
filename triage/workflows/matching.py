"""Working through a program's reports that wait to be matched."""

import logging
import time
from collections.abc import Sequence
from itertools import takewhile

from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet

from triage.concurrency.leases import LeaseHandle, try_lease
from triage.dedup.semantic import SemanticError
from triage.findings.matching.index import index_for
from triage.findings.matching.placement import report_set_aside
from triage.findings.matching.runs import run_match, run_place
from triage.findings.models import Report
from triage.programs.models import Program
from triage.workflows.change import begin

logger = logging.getLogger(__name__)

SLICE_SECONDS = 1.0
LONGEST_RUN = 16
RUN_SECONDS = 0.15
"""Thinking for this long makes a transaction of about half that, which on SQLite is a webhook's wait."""
MAX_CRASHES = 3


def waiting_reports(program_id: int) -> QuerySet[Report]:
    return Report.objects.filter(program=program_id, awaits_matching=True).order_by("pk")


def lease_name(program_id: int) -> str:
    return f"match:{program_id}"


def match_waiting(program_id: int, *, seconds: float = SLICE_SECONDS) -> int:
    """Match in order of arrival for about `seconds`, so that other programs get their turn.

    Returns how many were done: none if another matcher holds the program.
    """
    if not waiting_reports(program_id).exists():
        return 0
    done, deadline, size = 0, time.monotonic() + seconds, LONGEST_RUN
    with try_lease(lease_name(program_id)) as lease:
        if lease and lease.inherited:
            # The last matcher died, perhaps of one of these. Each is now tried alone.
            suspects = [report.pk for report in _next(program_id, LONGEST_RUN)]
            Report.objects.filter(pk__in=suspects).update(match_attempts=F("match_attempts") + 1)
        while lease and lease.keep() and (reports := _next(program_id, size)):
            placed = _match_or_set_aside(reports, lease, min(deadline, time.monotonic() + RUN_SECONDS))
            done, size = done + placed, min(placed + placed // 2 + 1, LONGEST_RUN)
            if done and time.monotonic() > deadline:
                break
    return done


def _next(program_id: int, count: int) -> list[Report]:
    """The next few new reports, or one alone that has a finding already or may have killed a matcher."""
    reports = list(waiting_reports(program_id).select_related("reporter")[:count])
    return list(takewhile(lambda each: not (each.finding_id or each.match_attempts), reports)) or reports[:1]


def _match_or_set_aside(reports: Sequence[Report], lease: LeaseHandle, until: float) -> int:
    first = reports[0]
    if first.match_attempts < MAX_CRASHES:
        try:
            return _match(reports, lease, until)
        except (OperationalError, InterfaceError, SemanticError):
            raise  # The installation's trouble, not a report's: the sweep comes back to it.
        except Exception:
            if len(reports) > 1:
                logger.warning("The run that starts at %s failed, so that report is tried alone.", first)
                return _match_or_set_aside([first], lease, until)
            logger.exception("%s could not be matched, and is set aside.", first)
    with begin(first.program_id) as change:
        first.refresh_from_db()
        Report.objects.filter(pk=first.pk).update(awaits_matching=False)
        report_set_aside(change, report=first)
    return 1


def _match(reports: Sequence[Report], lease: LeaseHandle, until: float) -> int:
    """Think outside the transaction, and commit only if nothing that the answers rest on has moved."""
    program = Program.objects.get(pk=reports[0].program_id)
    index = index_for(program)
    index.catch_up(program, lease.keep)
    run = run_match(index.engine, program=program, reports=reports, until=until)
    with begin(program.pk) as change:
        placed = run_place(change, run=run) if change.program.index_version == index.version else []
        if placed:
            index.store(change, features=[result.features for result in placed])
    return len(placed)
