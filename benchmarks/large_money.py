"""Awards and their ledger for the accepted findings of a large program, bulk-loaded."""

import random
from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.findings.models import Report
from triage.findings.states import VALID
from triage.payouts.ledger import budget_of, local_day
from triage.payouts.models import Account, Award, Entry
from triage.payouts.terms import terms_set
from triage.programs.models import Program
from triage.workflows.change import begin

BATCH = 2000
BUDGET = 10**11
STATES = {Award.State.PROPOSED: 10, Award.State.APPROVED: 10, Award.State.PAID: 80}


def _awards(program: Program) -> Iterator[Award]:
    """One for every report, as if all duplicates were thanked, spread over the last two years."""
    rng, now = random.Random(0), timezone.now()
    reports = Report.objects.filter(program=program, finding__state__in=VALID).confirmed()
    for report_id, reporter_id in reports.order_by("pk").values_list("pk", "reporter"):
        [state] = rng.choices(list(STATES), list(STATES.values()))
        at = now - timedelta(days=rng.uniform(0, 730))
        award = Award(
            program=program, report_id=report_id, reporter_id=reporter_id, state=state, proposed_at=at
        )
        award.amount, award.explanation = rng.randint(50_00, 5_000_00), "High pays by the bounty table. " * 4
        award.approved_at = None if state == Award.State.PROPOSED else at
        if state == Award.State.PAID:
            award.paid_at, award.paid_on, award.days_to_pay = at, local_day(program, at), rng.randint(0, 120)
        yield award


def _entries(program: Program, awards: list[Award]) -> Iterator[Entry]:
    number, budget = Entry.objects.within(program).count(), budget_of(program)
    balances = {"remaining": budget.remaining or 0, "committed": budget.committed, "paid": budget.paid}
    for award in sorted(awards, key=lambda award: award.proposed_at):
        moves = [("award.approved", Account.REMAINING, Account.COMMITTED)] if award.approved_at else []
        moves += [("award.paid", Account.COMMITTED, Account.PAID)] if award.paid_at else []
        for action, source, target in moves:
            number += 1
            balances[source] -= award.amount
            balances[target] += award.amount
            day = local_day(program, award.proposed_at)
            move = {"action": action, "source": source, "target": target, "amount": award.amount, "day": day}
            yield Entry(
                program=program,
                number=number,
                award=award,
                currency=program.currency,
                total=BUDGET,
                **move,
                **balances,
            )


def load(program: Program) -> None:
    """The amounts are random, not the table's: this is for timing pages, and `check_ledger` will object."""
    with begin(program.pk) as change:
        terms_set(change, budget=BUDGET)
    with transaction.atomic():
        awards = Award.objects.bulk_create(_awards(program), batch_size=BATCH)
        Entry.objects.bulk_create(_entries(program, awards), batch_size=BATCH)
