"""Days as a program counts them: in its own time zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.utils import timezone

from triage.common.errors import BadInput
from triage.programs.models import Program

EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)


def local_day(program: Program, moment: datetime | None = None) -> date:
    """With no `moment`, today."""
    return timezone.localdate(moment, ZoneInfo(program.timezone))


def local_start(program: Program, day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(program.timezone))


def day_check(day: date) -> None:
    """For a day or moment that a person gives. Near the calendar's ends, arithmetic would overflow."""
    year_check(day.year)


def year_check(year: int) -> None:
    if not EARLIEST.year <= year <= LATEST.year:
        raise BadInput(f"Give a date between {EARLIEST.year} and {LATEST.year}.")


def day_validator(day: date) -> None:
    """`day_check` for a field of a form, a filter or a serializer."""
    try:
        day_check(day)
    except BadInput as error:
        raise ValidationError(str(error)) from error


def period_check(start: date | None, end: date | None, field: str = "end") -> None:
    for day in filter(None, (start, end)):
        day_check(day)
    if start and end and end < start:
        raise BadInput("The period ends before it starts.", field=field)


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
