"""What was stored before payments were rows. `tests/system/test_upgrade.py` has a payment by hand."""

from importlib import import_module

import pytest
from django.apps import apps

from tests.payouts.test_paying import exported, result
from tests.payouts.test_paying_twice import given_up
from tests.payouts.test_platform import hear
from triage.payouts.models import Award, Batch, Payment
from triage.payouts.platform import award_dispatch
from triage.workflows.change import begin
from triage.workflows.payouts import awards, paying

KEPT = (
    "award",
    "meant_for",
    "method",
    "state",
    "amount",
    "reference",
    "payment_reference",
    "fee",
    "platform_report",
)


def upgrade():
    """Reduce the rows to what the released tables held, then migrate them."""
    Payment.objects.exclude(repeats=None).delete()
    Payment.objects.filter(batch=None).delete()
    for late in Payment.objects.exclude(meant_for=None):
        Payment.objects.filter(pk=late.pk).update(award=late.meant_for, meant_for=late.award, state="dropped")
    Payment.objects.filter(state="pending").update(state="sent")
    Payment.objects.update(reference="", sealed_details="", left_at=None, sent_by=None, reported="", note="")
    Award.objects.update(held_for_platform=False)
    import_module("triage.payouts.migrations.0013_stored_payments").fill(apps, None)


def rows():
    return sorted(map(str, Payment.objects.values_list(*KEPT, "sent_by")))


@pytest.mark.postgres
def test_every_way_of_paying_becomes_its_payment(kiln, bank):
    late = bank.payee(bank.approved())
    batch, line = given_up(bank, late)
    bank.accept(late.report.finding, "low")
    result(bank, batch, line)
    paid, corrected = bank.payee(bank.approved(reporter="finch")), bank.payee(bank.approved())
    result(bank, exported(bank)[0], f"A-{paid.pk},paid,10000,T1,5", f"A-{corrected.pk},failed,10000,,")
    bank.payee(corrected, email="new@example.com")
    awards.pay(**bank.finance, award_id=bank.approved().pk, reference="W1", fee="3")
    hear(kiln, bank.approved().report, 10_000)
    hear(kiln, (uncounted := bank.approved()).report, 9_000, currency="EUR")
    kiln.configure(payouts={"platform_channels": ["hackerone"]})
    leaving = bank.approved()
    with begin(kiln.program.pk) as change:
        award_dispatch(change, award_id=leaving.pk)
    before = rows()

    upgrade()
    assert rows() == before
    assert not Payment.objects.filter(left_at=None)
    assert [each.payments.get().destination.email for each in (paid, corrected)] == ["finch@example.com", ""]
    assert list(Award.objects.filter(held_for_platform=True)) == [uncounted]


def test_stored_doubts_are_not_lost(bank):
    twice, unclaimed = bank.payee(bank.approved()), bank.payee(bank.approved())
    batch, _ = exported(bank)
    lines = [f"A-{twice.pk},paid,10000,{each}," for each in ("T1", "T2")]
    result(bank, batch, *lines, f"A-{unclaimed.pk},Unclaimed,10000,,")
    assert "paid twice" in Batch.objects.get().problems[0]["cause"]
    upgrade()
    found = list(Payment.objects.values_list("award", "state"))
    assert found == [(twice.pk, "paid"), (unclaimed.pk, "unknown"), (twice.pk, "suspected")]
    result(bank, batch, *lines)
    assert list(twice.payments.values_list("state", "payment_reference")) == [
        ("paid", "T1"),
        ("suspected", "T2"),
    ]


@pytest.mark.parametrize("way", ["cancelled", "failed"])
def test_what_was_given_up_while_a_provider_held_it_is_not_paid_again(bank, way):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    result(bank, batch, line := f"A-{award.pk},Unclaimed,10000,,")
    if way == "cancelled":
        Payment.objects.update(state="sent")  # The release did not record a pending line.
        paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="Lost")
    else:
        bank.move(award, "fail")
    upgrade()
    assert [each.state for each in award.payments.all()] == ["suspected"]
    result(bank, batch, line)
    assert [each.state for each in award.payments.all()] == ["pending"]
