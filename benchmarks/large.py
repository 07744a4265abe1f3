"""A large program, bulk-loaded into the database that Django is set up for."""

import random
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from django.db import connection, transaction

from benchmarks.corpus import Row, varied
from triage.common.text import storable
from triage.findings.models import Event, Finding, Match, Report, Reporter
from triage.findings.search.index import reports_index
from triage.findings.states import VALID, Severity, State
from triage.programs.access import Right
from triage.programs.models import Membership, Program

BATCH = 2000
# A team that is far behind: half of all findings are still in the queue.
STATES = {State.NEW: 50, State.ACCEPTED: 10, State.RESOLVED: 15, State.INFORMATIVE: 20, State.SPAM: 5}
REASONS = [
    {"key": "severity", "text": "Claimed high", "factor": 25.0},
    {"key": "record", "text": "Good track record", "factor": 1.2},
    {"key": "deadline", "text": "Triage overdue", "factor": 1.5},
]


class Loader:
    """Reports with one label make one finding, and in a new finding its duplicates are still unchecked."""

    def __init__(self, program: Program, states: dict[State, int]) -> None:
        self.program, self.states, self.random = program, states, random.Random(0)
        self.owners = [member.user_id for member in Membership.objects.having(Right.TRIAGE).within(program)]
        self.findings: dict[str, Finding] = {}
        self.reporters: dict[str, Reporter] = {}

    def _finding(self, row: Row) -> Finding:
        [state] = self.random.choices(list(self.states), list(self.states.values()))
        severity, at = self.random.choice(Severity.values), datetime.fromisoformat(row["created_at"])
        return Finding(
            program=self.program,
            title=storable(row["title"]),
            state=state,
            severity=severity if state in VALID else "",
            claimed_severity=severity,
            owner_id=self.random.choice(self.owners),
            owner_reason="Lightest load among all reviewers",
            needs_attention=state == State.NEW,
            priority=self.random.uniform(1, 100),
            priority_reasons=REASONS,
            created_at=at,
            submitted_at=at,
            decided_at=None if state == State.NEW else at + timedelta(days=1),
            due_at=at + timedelta(days=2) if state == State.NEW else None,
        )

    def _report(self, row: Row) -> Report:
        family, handle = row["family"] or row["id"], row["reporter"] or "anonymous"
        first = family not in self.findings
        if first:
            self.findings[family] = self._finding(row)
        if handle not in self.reporters:
            self.reporters[handle] = Reporter(program=self.program, platform="file", handle=handle)
        finding = self.findings[family]
        automatic = not first and finding.state == State.NEW
        finding.report_count = finding.reporter_count = finding.report_count + 1
        finding.unconfirmed_count += automatic
        return Report(
            program=self.program,
            platform="file",
            source_name="file",
            external_id=row["id"],
            title=storable(row["title"]),
            body=storable(row["body"]),
            reporter=self.reporters[handle],
            submitted_at=datetime.fromisoformat(row["created_at"]),
            finding=finding,
            link=Report.Link.AUTOMATIC if automatic else Report.Link.CONFIRMED,
            awaits_matching=False,
        )

    def add(self, rows: list[Row]) -> None:
        reports = [self._report(row) for row in rows]
        Finding.objects.bulk_create([each for each in self.findings.values() if each.pk is None])
        Reporter.objects.bulk_create([each for each in self.reporters.values() if each.pk is None])
        Report.objects.bulk_create(reports)
        events, matches = [], []
        for report in reports:
            finding = report.finding
            finding.original_id = finding.original_id or report.pk
            placed = "finding.opened" if finding.original_id == report.pk else "link.automatic"
            about = {"program": self.program, "change": uuid.uuid4(), "report_id": report.pk}
            events += [
                Event(action="report.received", **about),
                Event(action=placed, finding=finding, **about),
            ]
            others = {finding.original_id, *(other.pk for other in self.random.choices(reports, k=3))}
            matches += [
                Match(report_id=report.pk, other_id=other, probability=self.random.random())
                for other in others - {report.pk}
            ]
        Event.objects.bulk_create(events)
        Match.objects.bulk_create(matches)
        reports_index(Report.objects.filter(pk__range=(reports[0].pk, reports[-1].pk)))

    def finish(self) -> None:
        fields = ("original_id", "report_count", "reporter_count", "unconfirmed_count")
        statement = (
            f"UPDATE findings_finding SET {', '.join(f'{name} = %s' for name in fields)} WHERE id = %s"
        )
        with connection.cursor() as cursor:
            cursor.executemany(
                statement,
                [[getattr(each, name) for name in (*fields, "pk")] for each in self.findings.values()],
            )


def load(program: Program, corpus: Path, size: int) -> None:
    _load(Loader(program, STATES), varied(corpus, size))


def load_undecided(program: Program, corpus: Path, size: int) -> None:
    """Each report is a new finding of its own, which leaves the most for the stacker to do."""
    _load(Loader(program, {State.NEW: 1}), (row | {"family": None} for row in varied(corpus, size)))


def _load(loader: Loader, rows: Iterator[Row]) -> None:
    while batch := list(islice(rows, BATCH)):
        with transaction.atomic():
            loader.add(batch)
    with transaction.atomic():
        loader.finish()
