from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from triage.cli import database
from triage.cli.base import TriageCommand
from triage.workflows.configuring.file import configure, read_program_file


class Command(TriageCommand):
    help = (
        "Create or update a program from a TOML file. A rerun sets what the file names and removes nothing."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.toml")

    def handle(self, *, file: Path, **options: Any) -> None:
        keys = read_program_file(file)
        database.prepare()
        self.stdout.write("\n".join(configure(keys)) or "Nothing changed.")
