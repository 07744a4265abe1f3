"""The deadlines, deciders and reporters' records that a bulk-loaded program would have by now."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import F

from triage.findings.deadlines.models import Clock
from triage.findings.models import Finding, Report, Reporter
from triage.findings.reporters.records import records_recount
from triage.findings.routing.models import Record
from triage.findings.states import State
from triage.programs.models import Program

BATCH = 2000


def _clocks(program: Program) -> Iterator[Clock]:
    """One first response for each report and one triage for each finding; one in five was missed."""
    rows = Report.objects.filter(program=program).values_list(
        "pk", "finding", "finding__original", "finding__state", "submitted_at"
    )
    for report_id, finding_id, original_id, state, at in list(rows):
        kinds = {Clock.Kind.FIRST_RESPONSE: report_id} | (
            {Clock.Kind.TRIAGE: None} if report_id == original_id else {}
        )
        stopped = {"status": Clock.Status.MET if report_id % 5 else Clock.Status.MISSED, "halted_at": at}
        for kind, subject in kinds.items():
            yield Clock(
                program=program,
                finding_id=finding_id,
                report_id=subject,
                kind=kind,
                started_at=at,
                due_at=at + timedelta(days=1),
                **({} if state == State.NEW else stopped),
            )


@transaction.atomic
def load(program: Program) -> None:
    Finding.objects.filter(program=program, decided_at__isnull=False).update(decided_by=F("owner"))
    clocks = _clocks(program)
    while batch := list(islice(clocks, BATCH)):
        Clock.objects.bulk_create(batch)
    people = iter(Reporter.objects.filter(program=program).values_list("pk", flat=True))
    while ids := list(islice(people, BATCH)):
        records_recount([Record(reporter_id=pk, program=program) for pk in ids])
