"""The leads' figures, counted from indexes alone, and the rows behind each as one member may see them."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from triage.common.text import storable
from triage.findings.deadlines.models import Clock
from triage.findings.models import Finding, Report
from triage.findings.routing.roster import candidates_of, count_ranges, each_of, waiting
from triage.programs.days import EARLIEST, Period, local_day, local_start, period_check
from triage.programs.models import Program, User

DEFAULT_DAYS = 30
MAX_PARTS = 92
AGES = {
    "under_1": ("Under a day", None, 1),
    "1_to_3": ("1 to 3 days", 1, 3),
    "3_to_7": ("3 to 7 days", 3, 7),
    "7_to_30": ("7 to 30 days", 7, 30),
    "over_30": ("Over 30 days", 30, None),
}
ROW_SETS = {
    "reports": "Reports submitted",
    "saved": "Reports that joined an earlier finding",
    "findings": "Findings first reported",
    "decided": "Findings decided",
    "backlog": "Findings waiting now",
    "overdue": "Waiting findings that are overdue",
    "held": "Held findings",
}
CLOCK_VIEWS = {
    "running": "Running",
    "overdue": "Overdue",
    "paused": "Paused",
    "met": "Met",
    "missed": "Missed",
}


@dataclass(frozen=True)
class ClosedPeriod(Period):
    start: date
    end: date

    @classmethod
    def of(cls, program: Program, start: date | None = None, end: date | None = None) -> Self:
        period_check(start, end)
        end = end or max(local_day(program), start or EARLIEST)
        return cls(program, start or max(end - timedelta(days=DEFAULT_DAYS - 1), EARLIEST), end)

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        """Its first moment, and the first after it."""
        return local_start(self.program, self.start), local_start(self.program, self.end + timedelta(days=1))

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def step(self) -> int:
        """The days in each part: one, or as few whole weeks as keep a chart readable."""
        return 1 if self.days <= MAX_PARTS else 7 * math.ceil(self.days / 7 / MAX_PARTS)

    def parts(self) -> list["ClosedPeriod"]:
        starts = (self.start + timedelta(days=n) for n in range(0, self.days, self.step))
        rest = timedelta(days=self.step - 1)
        return [ClosedPeriod(self.program, day, min(day + rest, self.end)) for day in starts]


class Rows:
    def __init__(self, user: User, program: Program, period: ClosedPeriod) -> None:
        self.program, self.period, self.now = program, period, timezone.now()
        self.reports = Report.objects.visible_to(user).within(program)
        self.findings = Finding.objects.visible_to(user).within(program)
        self.clocks = Clock.objects.visible_to(user).within(program)
        self.overdue = Q(due_at__lte=self.now)

    def aged(self, age: str) -> Q:
        _, youngest, oldest = AGES[age]
        bounds = {"submitted_at__lte": youngest, "submitted_at__gt": oldest}
        return Q(**{lookup: self.now - timedelta(days=days) for lookup, days in bounds.items() if days})

    def named(self, name: str, *, member: str = "", age: str = "") -> QuerySet:
        """One of `ROW_SETS`. `member` and `age` narrow the sets of findings."""
        submitted = self.period.lookup("submitted_at")
        if name in {"reports", "saved"}:
            reports = self.reports.filter(**submitted)
            if name == "saved":
                return reports.filter(finding__isnull=False).exclude(finding__original=F("pk"))
            return reports
        findings = {
            "findings": self.findings.live().filter(**submitted),
            "decided": self.findings.filter(decided_by__isnull=False, **self.period.lookup("decided_at")),
            "backlog": waiting(self.findings),
            "overdue": waiting(self.findings).filter(self.overdue),
            "held": self.findings.filter(needs_attention=True, held=True),
        }[name]
        if member:
            field = "decided_by" if name == "decided" else "owner"
            findings = findings.filter(**{f"{field}__username": storable(member)})
        return findings.filter(self.aged(age)) if age else findings

    def deadlines(self, view: str, *, kind: str = "", member: str = "") -> QuerySet[Clock]:
        """One of `CLOCK_VIEWS`. The period applies to those that have stopped."""
        clocks = self.clocks.overdue() if view == "overdue" else self.clocks.filter(status=view)
        if view in Clock.STOPPED:
            clocks = clocks.filter(**self.period.lookup("halted_at"))
        if member:
            clocks = clocks.filter(finding__owner__username=storable(member))
        return clocks.filter(kind=kind) if kind else clocks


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
