from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand, program_named
from triage.workflows.erasure import erase


class Command(TriageCommand):
    help = "Erase a reporter's personal data. Their reports, awards and ledger rows stay, under a pseudonym."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("handle")
        parser.add_argument("--program", required=True, metavar="SLUG")
        parser.add_argument("--platform", default="", help="needed if several platforms have this handle")
        parser.add_argument("--text", action="store_true", help="also remove what they wrote and attached")
        parser.add_argument("--yes", action="store_true", help="do it; without this, only say what would go")

    def handle(self, *, handle: str, program: str, platform: str, yes: bool, **options: Any) -> None:
        pseudonym, counts = erase(
            program=program_named(program),
            handle=handle,
            platform=platform,
            with_text=options["text"],
            dry_run=not yes,
        )
        what = ", ".join(f"{name}: {count}" for name, count in counts.items())
        if yes:
            self.stdout.write(f"Erased, with any payee details. {what}. They are now {pseudonym}.")
        else:
            self.stdout.write(
                f"This would erase any payee details, and {what}. It cannot be undone: add --yes."
            )
