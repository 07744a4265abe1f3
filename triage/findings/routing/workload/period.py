"""A range of days in a program's time zone."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from triage.common.errors import BadInput
from triage.findings.deadlines.policy import today_in
from triage.programs.models import Program

DEFAULT_DAYS = 30
MAX_PARTS = 92
EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Period:
    """Both days are included."""

    first: date
    last: date
    zone: ZoneInfo

    @classmethod
    def of(cls, program: Program, first: date | None = None, last: date | None = None) -> Self:
        if not all(EARLIEST <= day <= LATEST for day in (first, last) if day):
            raise BadInput(f"Dates are between {EARLIEST} and {LATEST}.")
        last = last or max(today_in(program), first or EARLIEST)
        first = first or last - timedelta(days=DEFAULT_DAYS - 1)
        if last < first:
            raise BadInput(f"The period ends on {last}, before it starts on {first}.")
        return cls(first, last, ZoneInfo(program.timezone))

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        """Its first moment, and the first after it."""
        after = self.last + timedelta(days=1)
        return datetime.combine(self.first, time(), self.zone), datetime.combine(after, time(), self.zone)

    @property
    def step(self) -> int:
        """The days in each part: one, or as few whole weeks as keep a chart readable."""
        days = (self.last - self.first).days + 1
        return 1 if days <= MAX_PARTS else 7 * math.ceil(days / 7 / MAX_PARTS)

    def parts(self) -> list["Period"]:
        starts = (
            self.first + timedelta(days=n) for n in range(0, (self.last - self.first).days + 1, self.step)
        )
        return [Period(day, min(day + timedelta(days=self.step - 1), self.last), self.zone) for day in starts]

    def lookup(self, field: str) -> dict[str, datetime]:
        start, end = self.bounds
        return {f"{field}__gte": start, f"{field}__lt": end}
