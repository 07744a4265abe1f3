from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand, program_named
from triage.common.errors import BadInput, NotFound
from triage.common.text import storable
from triage.findings.models import Reporter
from triage.workflows.erasure import erase


class Command(TriageCommand):
    help = "Erase a reporter's personal data. Their reports, awards and ledger rows stay, under a pseudonym."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("handle")
        parser.add_argument("--program", required=True, metavar="SLUG")
        parser.add_argument("--platform", help="needed if several platforms have this handle")
        parser.add_argument("--text", action="store_true", help="also remove what they wrote and attached")
        parser.add_argument("--yes", action="store_true", help="do it; without this, only say what would go")

    def handle(self, *, handle: str, program: str, platform: str | None, yes: bool, **options: Any) -> None:
        named = Reporter.objects.within(program_named(program)).filter(handle=storable(handle))
        found = list(named.filter(platform=storable(platform)) if platform else named)
        if not found:
            raise NotFound(f"{program} has no reporter called {handle!r}.")
        if len(found) > 1:
            platforms = ", ".join(sorted(reporter.platform for reporter in found))
            raise BadInput(f"{handle!r} is a handle on {platforms}. Choose one with --platform.")
        counts = erase(reporter=found[0], with_text=options["text"], dry_run=not yes)
        what = ", ".join(f"{name}: {count}" for name, count in counts.items())
        if yes:
            self.stdout.write(f"Erased, with any payee details. {what}. They are now erased-{found[0].pk}.")
        else:
            self.stdout.write(
                f"This would erase any payee details, and {what}. It cannot be undone: add --yes."
            )
