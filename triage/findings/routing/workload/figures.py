"""Counting the leads' figures, from indexes alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Count

from triage.findings.deadlines.models import Clock
from triage.findings.routing.roster import candidates_of, count_ranges, each_of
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
    arrivals, backlog = _arrivals(rows), _backlog(rows)
    total = sum(backlog.values(), Counter[str]())
    reports, findings = sum(part.reports for part in arrivals), sum(part.findings for part in arrivals)
    return Workload(
        first_day=rows.period.start,
        last_day=rows.period.end,
        reports=reports,
        findings=findings,
        # A finding is dated by its original, so every other matched report joined one.
        saved=rows.named("reports").filter(finding__isnull=False).count() - findings,
        backlog=total["waiting"],
        overdue=total["overdue"],
        held=rows.named("held").count(),
        arrivals=arrivals,
        ages=[Age(age, label, total[age]) for age, (label, *_) in AGES.items()],
        deadlines=_kept(rows),
        loads=_loads(rows, backlog),
    )


def _arrivals(rows: Rows) -> list[Arrivals]:
    parts = rows.period.parts()
    bounds = [part.bounds for part in parts]
    reports = count_ranges(rows.reports.values_list("submitted_at"), bounds)
    findings = count_ranges(rows.findings.live().values_list("submitted_at"), bounds)
    return [Arrivals(part.start, part.end, *n) for part, *n in zip(parts, reports, findings, strict=True)]


def _backlog(rows: Rows) -> defaultdict[int | None, Counter[str]]:
    """By owner: how many findings wait, are overdue, and are of each age."""
    counts = {"waiting": Count("pk"), "overdue": Count("pk", filter=rows.overdue)}
    counts |= {age: Count("pk", filter=rows.aged(age)) for age in AGES}
    found = rows.named("backlog").values("owner").annotate(**counts)
    return defaultdict(Counter, {row.pop("owner"): Counter(row) for row in found})


def _kept(rows: Rows) -> list[Kept]:
    met, missed = (
        dict(rows.deadlines(view).values_list("kind").annotate(Count("pk"))) for view in Clock.STOPPED
    )
    return [Kept(kind, label, met.get(kind, 0), missed.get(kind, 0)) for kind, label in Clock.Kind.choices]


def _loads(rows: Rows, backlog: defaultdict[int | None, Counter[str]]) -> list[Load]:
    members = candidates_of(rows.program)
    deciders = rows.named("decided").values_list("decided_by")
    verdicts = count_ranges(deciders, each_of(member.user_id for member in members))
    loads = []
    for member, decided in zip(members, verdicts, strict=True):
        own = backlog[member.user_id]
        loads.append(Load(member.name, member.away, member.capacity, own["waiting"], own["overdue"], decided))
    return loads
