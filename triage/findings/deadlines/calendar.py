"""Arithmetic in business days. A working day counts all its 24 hours, as the wall clock shows them."""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

DAY = timedelta(days=1)
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Calendar:
    zone: tzinfo
    workdays: Collection[int]
    holidays: tuple[Container[date], ...] = ()

    def works_on(self, day: date) -> bool:
        return day.weekday() in self.workdays and not any(day in days for days in self.holidays)

    def add(self, start: datetime, length: timedelta) -> datetime:
        """The moment at which `length` of working time has passed."""
        for opens, closes in self._working_spans(start):
            if length <= closes - opens:
                return (opens + length).astimezone(UTC)
            length -= closes - opens
        raise OverflowError("The calendar has no working day left.")

    def between(self, start: datetime, end: datetime) -> timedelta:
        total, end = timedelta(), end.astimezone(self.zone)
        for opens, closes in self._working_spans(start):
            if opens >= end:
                break
            total += min(closes, end) - opens
        return total

    def due(self, start: datetime, allowed: timedelta, pauses: Iterable[Span] = ()) -> datetime:
        """Pauses come in order. One that begins after the deadline does not bring it back."""
        due = self.add(start, allowed)
        for paused, resumed in pauses:
            if paused < due and start < resumed:
                due = self.add(resumed, self.between(max(paused, start), due))
        return due

    def _working_spans(self, start: datetime) -> Iterator[Span]:
        opens = start.astimezone(self.zone)
        while opens.date() < date.max:
            closes = datetime.combine(opens.date() + DAY, time(), self.zone)
            if self.works_on(opens.date()):
                yield opens, closes
            opens = closes


ROUND_THE_CLOCK = Calendar(UTC, range(7))
