from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand, program_named, user_named
from triage.workflows.embargoes import hand_over


class Command(TriageCommand):
    help = "Put a member on each embargo whose last reviewer or lead has gone, or is about to."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--program", required=True, metavar="SLUG")
        parser.add_argument("--to", required=True, metavar="USERNAME", help="a reviewer or a lead")
        parser.add_argument("--leaving", metavar="USERNAME", help="a member who no longer counts")

    def handle(self, *, program: str, to: str, leaving: str | None, **options: Any) -> None:
        findings = hand_over(
            program_id=program_named(program).pk,
            to=user_named(to),
            leaving=user_named(leaving) if leaving else None,
        )
        added = ", ".join(map(str, findings))
        self.stdout.write(f"{to} is now on the embargo of {added}." if added else "No embargo needs anyone.")
