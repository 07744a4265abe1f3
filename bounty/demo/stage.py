"""What each part of the demo works with."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

from django.utils import timezone

from triage.findings.models import Finding, Report
from triage.programs.models import Program, User
from triage.workflows.configuring.file import ProgramFile, configure, read_program_file

DATA = Path(__file__).parent / "data"
DAYS = 14


class Demo:
    def __init__(self) -> None:
        self.end = timezone.now()
        self.start = self.end - timedelta(days=DAYS)
        with self.at(self.start - timedelta(days=1)):
            keys = read_program_file(DATA / "kiln.toml")
            configure(keys)
        self.program = Program.objects.get(slug=keys.slug)
        self.lead, self.finance = (User.objects.get(username=name) for name in ("lead", "finance"))
        self.families: dict[str, list[int]] = defaultdict(list)
        """The ids of each invented bug's reports, by the bug's name in the data."""

    def configure(self, **keys: Any) -> None:
        configure(ProgramFile(slug=self.program.slug, **keys))
        self.program.refresh_from_db()

    def finding(self, family: str) -> Finding:
        """Where a bug's first report is now."""
        return Finding.objects.get(reports=self.families[family][0])

    def reports(self, family: str) -> list[Report]:
        return list(Report.objects.filter(pk__in=self.families[family]).order_by("pk"))

    @contextmanager
    def at(self, moment: datetime) -> Iterator[None]:
        """Act as if it were `moment`, so that the history spans two weeks. It is never the future."""
        with patch("django.utils.timezone.datetime", wraps=datetime) as clock:
            clock.now = lambda tz=None: min(moment, self.end)
            yield
