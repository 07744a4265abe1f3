"""Counting the leads' figures, from indexes alone."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Count

from triage.findings.deadlines.models import Clock
from triage.findings.routing.counting import count_ranges
from triage.findings.routing.roster import members_with_loads
from triage.findings.routing.workload.rows import AGES, Rows


@dataclass(frozen=True)
class Arrivals:
    first_day: date
    last_day: date
    reports: int
    findings: int


@dataclass(frozen=True)
class Age:
    age: str
    label: str
    findings: int


@dataclass(frozen=True)
class Kept:
    kind: str
    label: str
    met: int
    missed: int

    @property
    def share(self) -> float | None:
        return self.met / (self.met + self.missed) if self.met or self.missed else None


@dataclass(frozen=True)
class Load:
    member: str
    away: bool
    capacity: int | None
    waiting: int
    overdue: int
    decided: int


@dataclass(frozen=True)
class Workload:
    first_day: date
    last_day: date
    reports: int
    findings: int
    saved: int
    backlog: int
    overdue: int
    held: int
    arrivals: list[Arrivals]
    ages: list[Age]
    deadlines: list[Kept]
    loads: list[Load]

    @property
    def all_deadlines(self) -> Kept:
        return Kept("", "All", sum(k.met for k in self.deadlines), sum(k.missed for k in self.deadlines))

    @property
    def saved_share(self) -> float | None:
        return self.saved / self.reports if self.reports else None


def workload(rows: Rows) -> Workload:
    arrivals, ages = _arrivals(rows), _ages(rows)
    reports, findings = sum(part.reports for part in arrivals), sum(part.findings for part in arrivals)
    overdue = dict(rows.named("overdue").values_list("owner").annotate(Count("pk")))
    return Workload(
        first_day=rows.period.first,
        last_day=rows.period.last,
        reports=reports,
        findings=findings,
        # A finding is dated by its original, so every other matched report joined one.
        saved=rows.named("reports").filter(finding__isnull=False).count() - findings,
        backlog=sum(age.findings for age in ages),
        overdue=sum(overdue.values()),
        held=rows.named("held").count(),
        arrivals=arrivals,
        ages=ages,
        deadlines=_kept(rows),
        loads=_loads(rows, overdue),
    )


def _arrivals(rows: Rows) -> list[Arrivals]:
    parts = rows.period.parts()
    bounds = [part.bounds for part in parts]
    reports = count_ranges(rows.reports, "submitted_at", bounds)
    findings = count_ranges(rows.findings.live(), "submitted_at", bounds)
    return [Arrivals(part.first, part.last, *n) for part, *n in zip(parts, reports, findings, strict=True)]


def _ages(rows: Rows) -> list[Age]:
    counts = {age: rows.named("backlog", age=age).count() for age in AGES}
    return [Age(age, AGES[age][0], count) for age, count in counts.items()]


def _kept(rows: Rows) -> list[Kept]:
    met, missed = (
        dict(rows.deadlines(view).values_list("kind").annotate(Count("pk"))) for view in Clock.STOPPED
    )
    return [Kept(kind, label, met.get(kind, 0), missed.get(kind, 0)) for kind, label in Clock.Kind.choices]


def _loads(rows: Rows, overdue: dict[int | None, int]) -> list[Load]:
    members = members_with_loads(rows.program, rows.findings)
    each = [(member.user_id, member.user_id + 1) for member, _ in members]
    decided = count_ranges(rows.named("decided"), "decided_by", each)
    return [
        Load(member.name, member.away, member.capacity, load, overdue.get(member.user_id, 0), verdicts)
        for (member, load), verdicts in zip(members, decided, strict=True)
    ]
