"""Whatever people do meanwhile, the ledger ends at what a provider really paid."""

import csv
import random
from contextlib import suppress

import pytest

from tests.payouts.test_paying import exported, result
from triage.common.errors import TriageError
from triage.payouts.models import Award, Entry, Payment
from triage.workflows.payouts import paying

FATES = (
    ["paid"],
    ["unclaimed", "paid"],
    ["unclaimed", "returned"],
    ["failed"],
    ["paid", "returned"],
    ["paid", "paid"],
)


class Provider:
    """It acts on every file, those that we give up too, and tells us a little at a time."""

    def __init__(self, bank, seed):
        self.bank, self.random, self.news, self.paid = bank, random.Random(seed), {}, 0

    def export(self):
        batch, text = exported(self.bank, "plain")
        self.news[batch] = []
        for line in csv.DictReader(text.splitlines()):
            fate, reference = self.random.choice(FATES), line["reference"]
            self.paid += float(line["amount"]) * (fate.count("paid") - (fate == ["paid", "returned"]))
            for place, word in enumerate(fate):
                transaction = f"{reference}.{place * (fate == ['paid', 'paid'])}"
                self.news[batch].append(f"{reference},{word},{line['amount']},{transaction},1")

    def tell(self):
        for batch, lines in self.random.sample(list(self.news.items()), min(1, len(self.news))):
            result(self.bank, batch, *lines[: self.random.randint(1, len(lines))])

    def cancel(self):
        for batch in list(self.news)[-1:]:
            paying.cancel_batch(**self.bank.finance, batch_id=batch.pk, reason="Thought it was lost")

    def meddle(self):
        award = self.random.choice(list(Award.objects.order_by("pk")))
        if award.state == "sent":
            self.bank.move(award, self.random.choice(["fail", "return"]))
        else:
            self.bank.accept(award.report.finding, self.random.choice(["low", "medium"]))

    def carry_on(self):
        for award in Award.objects.filter(state__in=["proposed", "failed", "returned"]).order_by("pk"):
            with suppress(TriageError):
                self.bank.approve(award) if award.state == "proposed" else self.bank.move(award, "retry")

    def tell_all(self):
        for batch, lines in self.news.items():
            result(self.bank, batch, *lines)


@pytest.mark.parametrize(("seed", "minimum"), [(1, 0), (2, 0), (3, 100)])
def test_the_ledger_ends_at_what_the_provider_paid(kiln, bank, seed, minimum):
    kiln.configure(payouts={"minimum_payout": minimum})
    for name in "aab":
        bank.payee(bank.approved("low", reporter=name))
    provider = Provider(bank, seed)
    for _ in range(6):
        steps = [provider.random.choice([provider.tell, provider.cancel, provider.meddle]) for _ in range(2)]
        for step in (provider.export, *steps, provider.carry_on):
            with suppress(TriageError):
                step()
        bank.check()

    provider.tell_all()
    for payment in Payment.objects.filter(state="suspected"):
        paying.resolve_payment(**bank.finance, payment_id=payment.pk, left=True, reason="It did.")
    assert bank.spent()[1] == provider.paid > 0
    entries = Entry.objects.count()
    provider.tell_all()
    assert Entry.objects.count() == entries
