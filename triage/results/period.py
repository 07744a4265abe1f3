from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db.models import QuerySet

from triage.common.errors import BadInput
from triage.findings.models import Report
from triage.programs.models import Program

EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Period:
    """Days in the program's time zone, both included. An end that is left out is open."""

    program: Program
    start: date | None = None
    end: date | None = None

    def __post_init__(self) -> None:
        if any(day and not EARLIEST <= day <= LATEST for day in (self.start, self.end)):
            raise BadInput(f"A period lies between {EARLIEST.year} and {LATEST.year}.")
        if self.start and self.end and self.end < self.start:
            raise BadInput("The period ends before it starts.")

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.program.timezone)).date()

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time.min, ZoneInfo(self.program.timezone))

    def reports(self) -> QuerySet[Report]:
        """What researchers submitted in it. An audit's issues are not among them."""
        reports = Report.objects.filter(program=self.program, known_issue=False)
        if self.start:
            reports = reports.filter(submitted_at__gte=self._midnight(self.start))
        if self.end:
            reports = reports.filter(submitted_at__lt=self._midnight(self.end + timedelta(days=1)))
        return reports
