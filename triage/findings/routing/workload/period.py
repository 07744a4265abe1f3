"""The period of the workload figures, and its parts."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from triage.programs.days import EARLIEST, Period, local_day, local_start, period_check
from triage.programs.models import Program

DEFAULT_DAYS = 30
MAX_PARTS = 92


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
