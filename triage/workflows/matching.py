"""Working through a program's reports that wait to be matched."""

import logging
import time

from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet

from triage.dedup.semantic import SemanticError
from triage.findings.documents import document_of
from triage.findings.leases import Held, hold
from triage.findings.matching.asking import outcome_for
from triage.findings.matching.index import index_for
from triage.findings.matching.placement import report_place, report_set_aside
from triage.findings.models import Report
from triage.findings.prepared import prepared
from triage.programs.models import Program
from triage.workflows.transaction import begin

logger = logging.getLogger(__name__)

SLICE_SECONDS = 1.0
MAX_CRASHES = 3


def waiting_reports(program_id: int) -> QuerySet[Report]:
    return Report.objects.filter(program=program_id, awaits_matching=True).order_by("pk")


@prepared
def _first_waiting(program_ids: list[int]) -> QuerySet[Report]:
    return waiting_reports(program_ids[0]).select_related("reporter")[:1]


@prepared
def _still_waiting(report_ids: list[int]) -> QuerySet[Report]:
    return Report.objects.filter(pk__in=report_ids, awaits_matching=True).select_related("reporter")


@prepared
def _programs(ids: list[int]) -> QuerySet[Program]:
    return Program.objects.filter(pk__in=ids)


def lease_name(program_id: int) -> str:
    return f"match:{program_id}"


def match_waiting(program_id: int, *, seconds: float = SLICE_SECONDS) -> int:
    """Match in order of arrival for about `seconds`, so that other programs get their turn.

    Returns how many were done: none if another matcher holds the program.
    """
    if not waiting_reports(program_id).exists():
        return 0
    done, deadline = 0, time.monotonic() + seconds
    with hold(lease_name(program_id)) as lease:
        if lease and lease.inherited:
            # The last matcher died, perhaps of the report it was reading.
            Report.objects.filter(pk__in=waiting_reports(program_id)[:1]).update(
                match_attempts=F("match_attempts") + 1
            )
        while lease and lease.keep() and (report := next(iter(_first_waiting([program_id])), None)):
            done += _match_or_set_aside(report, lease)
            if done and time.monotonic() > deadline:
                break
    return done


def _match_or_set_aside(report: Report, lease: Held) -> bool:
    if report.match_attempts < MAX_CRASHES:
        try:
            return _match(report, lease)
        except (OperationalError, InterfaceError, SemanticError):
            raise  # The installation's trouble, not the report's: the sweep comes back to it.
        except Exception:
            logger.exception("%s could not be matched, and is set aside.", report)
    with begin(report.program_id) as change:
        report.refresh_from_db()
        Report.objects.filter(pk=report.pk).update(awaits_matching=False)
        report_set_aside(change, report=report)
    return True


def _match(report: Report, lease: Held) -> bool:
    """Think outside the transaction, and commit only if nothing that the answer rests on has moved."""
    [program] = _programs([report.program_id])
    index = index_for(program)
    index.catch_up(program, lease.keep)
    document = document_of(report)
    features = index.engine.extract(document)
    outcome = outcome_for(index.engine, program=program, report=report, features=features)
    with begin(program.pk) as change:
        current = next(iter(_still_waiting([report.pk])), None)
        if (
            change.program.index_version != index.version
            or current is None
            or document_of(current) != document
        ):
            return False
        Report.objects.filter(pk=report.pk).update(awaits_matching=False)
        report_place(change, report=current, outcome=outcome)
        index.store(change, report=current, features=features)
    return True
