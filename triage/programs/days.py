"""Days as a program counts them: in its own time zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from triage.common.errors import BadInput
from triage.programs.models import Program

EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)


def local_day(program: Program, moment: datetime | None = None) -> date:
    """With no `moment`, today."""
    return timezone.localdate(moment, ZoneInfo(program.timezone))


def local_start(program: Program, day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(program.timezone))


def period_check(start: date | None, end: date | None) -> None:
    if any(day and not EARLIEST <= day <= LATEST for day in (start, end)):
        raise BadInput(f"A period lies between {EARLIEST.year} and {LATEST.year}.")
    if start and end and end < start:
        raise BadInput("The period ends before it starts.")


@dataclass(frozen=True)
class Period:
    """Both days are included. An end that is left out is open."""

    program: Program
    start: date | None = None
    end: date | None = None

    def __post_init__(self) -> None:
        period_check(self.start, self.end)

    def lookup(self, field: str) -> dict[str, datetime]:
        """Arguments for `filter`, where `field` holds a moment."""
        bounds = {"gte": self.start, "lt": self.end and self.end + timedelta(days=1)}
        return {f"{field}__{name}": local_start(self.program, day) for name, day in bounds.items() if day}
