import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from functools import partial
from threading import Barrier

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction

from tests.support.cast import START
from tests.support.money import TABLE, Bank
from triage.common.errors import Conflict, TriageError
from triage.findings.models import Finding
from triage.payouts.audit import ledger_faults
from triage.payouts.models import Award, Batch, Difference, Entry, Terms
from triage.payouts.platform import bounty_import
from triage.workflows import duplicates, verdicts
from triage.workflows.change import begin
from triage.workflows.payouts import awards, paying
from triage.workflows.undo import undo


@pytest.mark.postgres
def test_the_ledger_cannot_be_rewritten(bank):
    for attempt in (partial(Entry.objects.update, amount=1), Entry.objects.all().delete):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            attempt()


@pytest.mark.postgres
@pytest.mark.parametrize(
    "values",
    [
        {"number": 1},
        {"amount": 0},
        {"source": "remaining"},
        {"remaining": 1},
        {"capped": True, "remaining": -1, "committed": 1_000_000_01},
    ],
)
def test_the_database_refuses_an_entry_that_breaks_a_rule(bank, values):
    sound = Entry.objects.values().get() | {"id": None, "number": 2}
    with transaction.atomic():
        Entry.objects.create(**sound)
        transaction.set_rollback(True)
    with pytest.raises(IntegrityError), transaction.atomic():
        Entry.objects.create(**sound | values)


@pytest.mark.postgres
def test_the_command_names_each_disagreement(kiln, capsys):
    bank = Bank(kiln)
    award = bank.approved()
    call_command("check_ledger")
    assert capsys.readouterr().out == "kiln: balanced; $10,000.00 committed, $0.00 paid\n"

    Award.objects.update(amount=9_000_00)
    Terms.objects.update(budget=5)
    with pytest.raises(CommandError, match="found: 3"):
        call_command("check_ledger", program="kiln")
    assert capsys.readouterr().out.splitlines() == [
        "kiln: The budget is $0.05, but the ledger holds $1,000,000.00.",
        f"kiln: {award} is approved, so $9,000.00 of it should be in “committed”; the ledger has $10,000.00.",
        f"kiln: {award} promises $9,000.00, but $10,000.00 is owed.",
    ]


def race(*calls):
    """Run the calls at once, each on its own connection, and count those that were refused."""
    barrier = Barrier(len(calls))

    def run(call):
        try:
            barrier.wait()
            call()
        except Conflict:
            return 1
        finally:
            connection.close()
        return 0

    with ThreadPoolExecutor(len(calls)) as pool:
        return sum(pool.map(run, calls))


def test_races(kiln, transactional_db):
    bank = Bank(kiln)
    kiln.configure(budget=25_000)
    proposed = [bank.payee(bank.proposed()) for _ in range(4)]
    assert race(*(partial(awards.approve, **bank.finance, award_id=award.pk) for award in proposed)) == 2
    assert bank.spent() == (20_000, 0)

    by_hand, batched = Award.objects.filter(state="approved")
    assert race(*[partial(awards.pay, **bank.finance, award_id=by_hand.pk)] * 3) == 0
    assert race(*[partial(paying.create_batch, **bank.finance, provider="paypal")] * 3) == 2
    batch = {"batch_id": Batch.objects.get().pk, **bank.finance}
    assert race(*[partial(paying.export_batch, **batch)] * 3) == 2
    file = f"reference,status,amount,fee\n{batched},paid,10000.00,5".encode()
    assert race(*[partial(paying.import_result, **batch, file=file)] * 3) == 0
    assert (bank.spent(), Entry.objects.filter(target__in=["paid", "fees"]).count()) == ((0, 20_000), 3)
    bank.check()


class Walk:
    """Random steps that people and platforms can take. Those that are refused must leave no trace."""

    def __init__(self, kiln, bank, seed):
        self.kiln, self.bank, self.random, self.last = kiln, bank, random.Random(seed), None

    def any(self, rows):
        rows = list(rows.order_by("pk"))
        if not rows:
            raise Conflict("There is none yet.")
        return self.random.choice(rows)

    def finding(self):
        return self.any(Finding.objects.live())

    def award(self, *states):
        return self.any(Award.objects.filter(state__in=states))

    def accept(self):
        severity = self.random.choice(list(TABLE))
        self.last = verdicts.accept(actor=self.kiln.lead, finding_id=self.finding().pk, severity=severity)

    def reject(self):
        self.last = verdicts.reject(actor=self.kiln.lead, finding_id=self.finding().pk, state="informative")

    def merge(self):
        self.last = duplicates.merge(
            actor=self.kiln.lead, finding_id=self.finding().pk, into_id=self.finding().pk
        )

    def split(self):
        report = self.any(self.finding().reports.all())
        self.last, _ = duplicates.split(
            actor=self.kiln.lead, finding_id=report.finding_id, report_ids=[report.pk]
        )

    def undo(self):
        if self.last:
            undo(actor=self.kiln.lead, change_id=self.last.id)

    def arrive(self):
        at = START + timedelta(hours=self.random.randint(-30, 30))
        self.kiln.copy(
            self.finding(),
            confirm=self.random.random() < 0.8,
            submitted_at=at,
            reporter=self.random.choice("abcd"),
        )

    def approve(self):
        self.bank.approve(self.award("proposed"))

    def pay(self):
        self.bank.pay(self.award("proposed", "approved"))

    def cancel(self):
        self.bank.move(self.award("proposed", "approved"), self.random.choice(["cancel", "hold"]))

    def take_back(self):
        award = self.award("paid", "cancelled", "held")
        self.bank.move(award, {"paid": "return", "cancelled": "reopen", "held": "release"}[award.state])

    def decide(self):
        difference = self.any(Difference.objects.filter(state="open"))
        outcome = self.random.choice(["keep", "pay" if difference.gap > 0 else "recovered"])
        awards.decide_difference(
            **self.bank.finance, difference_id=difference.pk, outcome=outcome, reason="So."
        )

    def platform(self):
        report, total = (
            self.any(self.finding().reports.all()),
            Decimal(self.random.choice(list(TABLE.values()))),
        )
        with begin(self.kiln.program.pk, quiet=True) as change:
            bounty_import(change, report=report, total=total, currency=None, at=None)

    def step(self):
        usual = [self.accept, self.accept, self.approve, self.pay, self.merge, self.split, self.decide]
        rare = [self.reject, self.undo, self.arrive, self.cancel, self.take_back, self.platform]
        with suppress(TriageError):
            self.random.choice(usual * 2 + rare)()


@pytest.mark.parametrize(("seed", "policy"), list(enumerate(["first", "window", "window"])))
def test_any_sequence_leaves_the_ledger_balanced(kiln, bank, seed, policy):
    kiln.configure(budget=150_000, duplicate_policy=policy, payouts={"thanks": "33.33"})
    for name in "abcd":
        kiln.copy(bank.accept(reporter=name, collaborators=((name, 2), ("e", 1))), confirm=True)
    walk = Walk(kiln, bank, seed)
    for _ in range(40):
        walk.step()
        bank.check()
    assert Entry.objects.filter(target="paid").exists()


def test_an_amount_due_with_no_award_is_a_fault_unless_a_person_cancelled_it(kiln, bank):
    award = bank.proposed()
    bank.move(award, "cancel")
    bank.check()
    Award.objects.update(declined=False)
    assert ledger_faults(kiln.program) == [f"$10,000.00 is due for {award.report}, which has no award."]
    Award.objects.update(declined=True)


def test_an_underpayment_that_nobody_was_asked_about_is_a_fault(kiln, bank):
    award = bank.paid()
    bank.accept(award.report.finding, "critical")
    bank.check()
    Difference.objects.update(state="lapsed")
    assert ledger_faults(kiln.program) == [
        f"{award}: $10,000.00 was paid and $50,000.00 is due, but no difference was raised."
    ]
    Difference.objects.update(state="keep")
