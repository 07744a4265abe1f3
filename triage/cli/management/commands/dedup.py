import sys

from django.core.management.base import BaseCommand, CommandParser

from triage.cli import dedup


class Command(BaseCommand):
    """Listed here for `help`. `bounty.main` runs it without starting Django."""

    help = dedup.__doc__ or ""

    def add_arguments(self, parser: CommandParser) -> None:
        dedup.add_arguments(parser)

    def run_from_argv(self, argv: list[str]) -> None:
        sys.exit(dedup.main(argv[2:]))
