from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cast import START
from triage.common.errors import Conflict
from triage.connectors.history import link_apply
from triage.connectors.models import Standing
from triage.payouts.batches import unbatched
from triage.payouts.platform import award_delivered, award_dispatch, award_refused, bounty_import
from triage.workflows.change import begin
from triage.workflows.payouts import awards, paying


def hear(kiln, report, total, *, currency="USD", at=None, history=False):
    with begin(kiln.program.pk, quiet=True) as change:
        bounty_import(change, report=report, total=Decimal(total), currency=currency, at=at, history=history)


@pytest.mark.parametrize("stage", ["proposed", "approved"])
def test_a_platform_bounty_settles_our_award_once(kiln, bank, stage):
    award = getattr(bank, stage)(reporter="finch")
    for _ in range(2):
        hear(kiln, award.report, 10_000)
    assert (bank.owed(), bank.spent(), bank.differences()) == ([("finch", 10_000, "paid")], (0, 10_000), [])


def test_a_difference_is_raised_and_a_later_top_up_closes_it(kiln, bank):
    report = bank.approved().report
    hear(kiln, report, 8_000)
    assert (bank.spent(), bank.differences()) == ((0, 8_000), [(10_000, 8_000)])
    hear(kiln, report, 10_000)
    assert (bank.spent(), bank.differences()) == ((0, 10_000), [])


def test_one_total_settles_a_bounty_and_its_bonus(kiln, bank):
    report = bank.approved(reporter="finch").report
    awards.add_bonus(actor=kiln.reviewer, report_id=report.pk, amount="250", reason="Clear")
    hear(kiln, report, 10_250)
    assert (bank.owed(), bank.differences()) == ([("finch", 10_000, "paid"), ("finch", 250, "paid")], [])


def test_a_bounty_paid_before_our_verdict_is_not_proposed_again(kiln, bank):
    finding = kiln.finding(reporter="finch")
    hear(kiln, finding.original, 10_000)
    assert bank.differences() == []
    bank.accept(finding)
    assert bank.owed() == [("finch", 10_000, "paid")]


def test_paying_on_both_channels_is_raised_as_an_overpayment(kiln, bank):
    hear(kiln, bank.paid().report, 10_000)
    assert (bank.spent(), bank.differences()) == ((0, 20_000), [(10_000, 20_000)])


def test_a_platform_bounty_leaves_a_batch_that_was_not_exported(kiln, bank):
    award = bank.payee(bank.approved())
    batch = paying.create_batch(**bank.finance, provider="paypal")
    hear(kiln, award.report, 10_000)
    with pytest.raises(Conflict, match="nothing left to pay"):
        paying.export_batch(**bank.finance, batch_id=batch.pk)


def test_the_budget_never_refuses_what_a_platform_has_paid(kiln, bank):
    hear(kiln, kiln.submit(), 1_000_001)
    with pytest.raises(Conflict, match=r"only \$0.00 of the budget"):
        bank.approved("low")


def test_history_counts_only_within_the_budgets_period(kiln, bank):
    hear(kiln, kiln.submit(), 300, at=START, history=True)
    hear(kiln, kiln.submit(), 40, at=START - timedelta(days=400), history=True)
    hear(kiln, kiln.submit(), 5, at=START)
    assert bank.spent() == (0, 5)
    kiln.configure(payouts={"budget_starts": START.date()})
    assert bank.spent() == (0, 305)
    kiln.configure(payouts={"budget_starts": timezone.now().date()})
    assert bank.spent() == (0, 0)


def test_another_currency_is_flagged_and_not_counted(kiln, bank):
    report = kiln.submit()
    hear(kiln, report, 500, currency="EUR")
    assert "in EUR, but the program pays in USD" in report.flags.get().detail
    assert bank.spent() == (0, 0)


def test_an_award_on_a_platforms_channel_is_sent_there_and_its_echo_adds_nothing(kiln, bank):
    kiln.configure(payouts={"platform_channels": ["hackerone"]})
    award = bank.payee(bank.approved())
    assert not unbatched(kiln.program)
    with begin(kiln.program.pk) as change:
        award_dispatch(change, award_id=award.pk)
        award_refused(change, award_id=award.pk, cause="Not eligible")
        assert award_dispatch(change, award_id=award.pk) is None
    bank.move(award, "retry")
    with begin(kiln.program.pk) as change:
        assert award_dispatch(change, award_id=award.pk).amount == Decimal("10000.00")
        award_delivered(change, award_id=award.pk, reference="b-1")
    hear(kiln, award.report, 10_000)
    assert (len(bank.live()), bank.spent()) == (1, (0, 10_000))


def test_a_bonus_never_hides_a_bounty_paid_before_our_verdict(kiln, bank):
    finding = kiln.finding(reporter="finch")
    awards.add_bonus(actor=kiln.reviewer, report_id=finding.original_id, amount="250", reason="Clear")
    hear(kiln, finding.original, 10_250)
    bank.accept(finding)
    assert (bank.owed(), bank.differences()) == ([("finch", 250, "paid"), ("finch", 10_000, "paid")], [])


@pytest.mark.parametrize(("total", "bonus", "paid"), [(10_250, "paid", 20_000), (100, "proposed", 10_100)])
def test_a_bonus_neither_grows_nor_shrinks_to_fit_a_payment(kiln, bank, total, bonus, paid):
    report = bank.paid(reporter="finch").report
    awards.add_bonus(actor=kiln.reviewer, report_id=report.pk, amount="250", reason="Clear")
    hear(kiln, report, total)
    assert (bank.owed()[1], bank.differences()) == (("finch", 250, bonus), [(10_000, paid)])


def test_a_bounty_in_another_currency_holds_our_award(kiln, bank):
    award = bank.approved(reporter="finch")
    hear(kiln, award.report, 9_000, currency="EUR")
    assert (bank.owed(), bank.spent()) == ([("finch", 10_000, "held")], (10_000, 0))


@pytest.mark.parametrize("arrival", ["unmatched", "linked", "apart"])
def test_shares_sum_to_the_bounty_after_a_platform_names_a_duplicate(kiln, bank, arrival):
    kiln.configure(duplicate_policy="window")
    original = bank.approved(reporter="finch").report
    if arrival == "linked":
        report = kiln.copy(original.finding, reporter="wren")
    else:
        report = (kiln.store if arrival == "unmatched" else kiln.submit)(reporter="wren")
    with begin(kiln.program.pk, quiet=True) as change:
        link_apply(change, report=report, standing=Standing(report=report, duplicate_of=original.external_id))
    assert bank.owed() == [("finch", 5_000, "proposed"), ("wren", 5_000, "proposed")]
