"""What follows from the passing of time. Each step finds its rows by an index, and takes a batch."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from triage.findings.change import Change
from triage.findings.deadlines.models import Alarm, Clock, Wakeup
from triage.findings.models import Finding
from triage.findings.reporters.records import records_recount
from triage.findings.routing.availability import absences_begun, absences_hand_over
from triage.findings.routing.models import Absence, Record
from triage.programs.models import Program
from triage.workflows.escalating import alarms_escalate, clocks_escalate
from triage.workflows.transaction import begin
from triage.workflows.urgency import claims_refresh, findings_refresh

BATCH = 100


def _unsettled() -> QuerySet[Wakeup]:
    return Wakeup.objects.filter(settle=True)


def _woken() -> QuerySet[Wakeup]:
    return Wakeup.objects.filter(at__lte=timezone.now())


def _stale() -> QuerySet[Record]:
    return Record.objects.filter(stale=True)


def _unanswered() -> QuerySet[Alarm]:
    return Alarm.objects.filter(escalates_at__lte=timezone.now())


def _missed() -> QuerySet[Clock]:
    return Clock.objects.filter(escalates_at__lte=timezone.now())


def programs_to_tend() -> set[int]:
    tomorrow = timezone.now().date() + timedelta(days=1)  # It has begun in some time zones.
    absences = Absence.objects.filter(handed_over=False, first_day__lte=tomorrow)
    columns = [
        *(rows().values_list("program", flat=True) for rows in (_unsettled, _woken, _unanswered, _missed)),
        _stale().values_list("reporter__program", flat=True),
        absences.values_list("member__program", flat=True),
    ]
    return {program_id for column in columns for program_id in column.order_by().distinct()}


def _resettle(change: Change) -> None:
    ids = list(_unsettled().filter(program=change.program).values_list("pk", flat=True)[:BATCH])
    Wakeup.objects.filter(pk__in=ids).update(settle=False)
    for finding in Finding.objects.filter(pk__in=ids):
        change.touch(finding)


def _recount(change: Change) -> None:
    records = list(_stale().filter(reporter__program=change.program)[:1])
    claims_refresh(change, person_ids=records_recount(records))


def _wake(change: Change) -> None:
    woken = _woken().filter(program=change.program).order_by("at")
    findings_refresh(change, finding_ids=list(woken.values_list("pk", flat=True)[:BATCH]))


def tend(program_id: int) -> bool:
    """Do one batch of each step that has work, each in a change of its own. Returns whether any had."""
    program = Program.objects.get(pk=program_id)
    steps: list[tuple[QuerySet, Callable[[Change], None]]] = [
        (_unanswered().filter(program=program), alarms_escalate),
        (absences_begun(program), absences_hand_over),
        (_unsettled().filter(program=program), _resettle),
        (_stale().filter(reporter__program=program), _recount),
        (_woken().filter(program=program), _wake),
        (_missed().filter(program=program), clocks_escalate),
    ]
    pending = [step for rows, step in steps if rows.exists()]
    for step in pending:
        with begin(program_id) as change:
            step(change)
    return bool(pending)
