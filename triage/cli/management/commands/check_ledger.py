from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from triage.cli.base import TriageCommand, program_named
from triage.common.amounts import pretty
from triage.payouts.audit import ledger_faults
from triage.payouts.ledger import budget_of
from triage.programs.models import Program
from triage.workflows.change import begin


class Command(TriageCommand):
    help = "Check that the ledger, the awards and the budget agree. The exit status is 1 if they do not."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--program", metavar="SLUG", help="one program; by default, all")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, count = options["program"], 0
        for program in [program_named(slug)] if slug else Program.objects.order_by("slug"):
            with begin(program.pk) as change:
                faults, budget = ledger_faults(change.program), budget_of(change.program)
            committed, paid = (pretty(amount, program.currency) for amount in (budget.committed, budget.paid))
            for line in faults or [f"balanced; {committed} committed, {paid} paid"]:
                self.stdout.write(f"{program.slug}: {line}")
            count += len(faults)
        if count:
            raise CommandError(f"Disagreements found: {count}.")
