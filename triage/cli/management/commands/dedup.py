"""Lists `dedup` in `help`, and serves `call_command`. From a shell it runs without loading Django."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from triage.cli import dedup
from triage.cli.base import TriageCommand


class Command(TriageCommand):
    help = dedup.__doc__
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        dedup.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if status := dedup.run(Namespace(**options)):
            sys.exit(status)
