"""Money that left by a way that we had not expected, or is about to."""

import pytest

from tests.payouts.test_paying import exported, result, states
from tests.payouts.test_platform import hear
from triage.common.errors import Conflict, Forbidden
from triage.workflows import duplicates, reporters
from triage.workflows.payouts import awards, paying
from triage.workflows.payouts.payees import release_payee


def given_up(bank, award):
    batch, _ = exported(bank)
    paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="Thought it was lost")
    return batch, f"A-{award.pk},paid,{award.amount // 100}.00,,2.00"


@pytest.mark.parametrize(("severity", "due"), [("low", 500), ("critical", 50_000)])
def test_a_late_payment_of_a_regraded_award_is_counted_once(bank, severity, due):
    award = bank.payee(bank.approved(reporter="finch"))
    batch, line = given_up(bank, award)
    bank.accept(award.report.finding, severity)
    bank.approve(award)
    for _ in range(2):
        assert "is in the ledger as" in result(bank, batch, line).problems[0]["cause"]
    assert (bank.owed(), bank.spent()) == ([("finch", 10_000, "paid")], (0, 10_000))
    assert (bank.differences(), batch.items.get().fee) == ([(due, 10_000)], 2_00)


def test_a_late_payment_of_a_cancelled_award_is_counted_and_not_proposed_again(bank):
    award = bank.payee(bank.approved())
    batch, line = given_up(bank, award)
    bank.move(award, "cancel")
    result(bank, batch, line)
    bank.move(award, "reopen")
    assert (states(bank), bank.spent()) == (["paid"], (0, 10_000))


def test_a_late_payment_of_a_resent_award_stops_the_second_attempt(bank):
    award = bank.payee(bank.approved())
    first, line = given_up(bank, award)
    second, _ = exported(bank)
    result(bank, first, line)
    assert (bank.spent(), bank.differences()) == ((10_000, 10_000), [(10_000, 20_000)])
    with pytest.raises(Conflict, match="earlier batch"):
        paying.export_batch(**bank.finance, batch_id=second.pk, again=True)
    paying.cancel_batch(**bank.finance, batch_id=second.pk, reason="Never uploaded")
    assert (states(bank), bank.spent(), bank.differences()) == (["paid"], (0, 10_000), [])


def test_a_late_payment_of_a_resent_bonus_stops_a_third_attempt(kiln, bank):
    report = bank.payee(bank.paid()).report
    awards.add_bonus(actor=kiln.reviewer, report_id=report.pk, amount="250", reason="Clear")
    bonus = bank.approve(bank.live()[1])
    first, line = given_up(bank, bonus)
    second, _ = exported(bank)
    result(bank, first, line)
    paying.cancel_batch(**bank.finance, batch_id=second.pk, reason="Never uploaded")
    with pytest.raises(Conflict, match="earlier batch"):
        exported(bank)


def test_a_late_payment_that_was_marked_by_hand_is_not_counted_again(bank):
    award = bank.payee(bank.approved())
    batch, line = given_up(bank, award)
    bank.pay(award)
    assert "paid twice" in result(bank, batch, line).problems[0]["cause"]
    assert bank.spent() == (0, 10_000)


@pytest.mark.postgres
def test_an_award_proposed_after_a_bounty_in_another_currency_is_held_once(kiln, bank):
    finding = kiln.finding(reporter="finch")
    hear(kiln, finding.original, 9_000, currency="EUR")
    bank.accept(finding)
    assert states(bank) == ["held"]
    bank.move(bank.live()[0], "release")
    bank.accept(finding, "critical")
    assert states(bank) == ["proposed"]


def test_a_merge_brings_a_bounty_in_another_currency_to_our_award(kiln, bank):
    award, second = bank.approved(reporter="finch"), kiln.finding(reporter="finch")
    hear(kiln, second.original, 9_000, currency="EUR")
    duplicates.merge(actor=kiln.lead, finding_id=second.pk, into_id=award.report.finding_id)
    assert states(bank) == ["held"]


@pytest.mark.parametrize("own_payee", [False, True])
def test_a_link_that_redirects_money_takes_a_second_person(kiln, bank, own_payee):
    main, other = bank.payee(bank.paid(reporter="finch")), bank.approved(reporter="wren")
    if own_payee:
        bank.payee(other)
    reporters.link(actor=kiln.lead, reporter_id=main.reporter_id, other_id=other.reporter_id, reason="Same")
    if not own_payee:
        assert states(bank) == ["paid", "held"]
        with pytest.raises(Forbidden, match="You made this change"):
            release_payee(**bank.lead, reporter_id=other.reporter_id)
        release_payee(**bank.finance, reporter_id=other.reporter_id)
    assert states(bank) == ["paid", "approved"]
