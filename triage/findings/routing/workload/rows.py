"""The rows behind each figure, as one member may see them."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from triage.common.text import storable
from triage.findings.deadlines.models import Clock
from triage.findings.models import Finding, Report
from triage.findings.routing.roster import waiting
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
