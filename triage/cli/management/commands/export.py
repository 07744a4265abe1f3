import json
from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand, program_named, user_named
from triage.findings.export import export_lines
from triage.findings.models import Report
from triage.programs.access import Right, require


class Command(TriageCommand):
    help = "Print one JSON line per report. Reports under embargo are left out, unless --as may see them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--program", required=True, metavar="SLUG")
        parser.add_argument(
            "--as", dest="username", metavar="USERNAME", help="export what this member may see"
        )

    def handle(self, *, program: str, username: str | None, **options: Any) -> None:
        chosen = program_named(program)
        reports = Report.objects.within(chosen)
        if username:
            user = user_named(username)
            require(user, chosen, Right.VIEW)
            shown = reports.visible_to(user)
        else:
            shown = reports.outside_embargoes()
        for line in export_lines(shown):
            self.stdout.write(json.dumps(line))
        if withheld := reports.count() - shown.count():
            self.stderr.write(
                f"Left out because of an embargo: {withheld}. --as USERNAME exports a member's view."
            )
