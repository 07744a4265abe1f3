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


def lines_of(award, told):
    return [
        f"A-{award.pk},{word},10000,{transaction}," for word, transaction in map(str.split, told.split(", "))
    ]


@pytest.mark.parametrize(
    ("told", "rows"),
    [
        ("denied T1, unclaimed T2", "failed T1, suspected T2"),
        ("unclaimed T2, denied T1", "pending T2"),
        ("unclaimed T1, unclaimed T2, returned T1", "returned T1, suspected T2"),
        ("paid T1, unclaimed T2", "paid T1, suspected T2"),
        ("paid T1, unclaimed T2, paid T2", "paid T1, suspected T2"),
        ("paid T1, unclaimed T2, returned T2", "paid T1, returned T2"),
        ("unclaimed T1, paid T2", "paid T2, suspected T1"),
        ("unclaimed T1, denied T1, paid T2", "paid T2, failed T1"),
        ("denied T1, unclaimed T2, paid T2", "failed T1, paid T2"),
    ],
)
def test_each_transaction_of_a_file_that_was_uploaded_twice_is_followed(bank, told, rows):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    for _ in range(2):
        result(bank, batch, *lines_of(award, told))
        assert ", ".join(f"{each.state} {each.payment_reference}" for each in award.payments.all()) == rows
    if states(bank) in (["failed"], ["returned"]):
        bank.move(award, "retry")
    with pytest.raises(Conflict, match="No approved award is ready"):
        exported(bank)


def test_a_line_that_cannot_be_applied_stops_an_award_whose_batch_was_cancelled(bank):
    award = bank.payee(bank.approved())
    batch, _ = given_up(bank, award)
    result(bank, batch, f"A-{award.pk},paid,9999,T1,")
    with pytest.raises(Conflict, match="second payment may have left"):
        exported(bank)


@pytest.mark.parametrize("by_hand_first", [True, False])
def test_a_second_transaction_is_counted_once_however_it_is_told(bank, by_hand_first):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    result(bank, batch, *lines_of(award, "paid T1" if by_hand_first else "paid T1, paid T2"))
    awards.pay(**bank.finance, award_id=award.pk, reference="T2", again=True)
    result(bank, batch, *lines_of(award, "paid T1, paid T2"))
    assert (bank.spent(), award.payments.filter(state="suspected").count()) == ((0, 20_000), 0)


def test_a_second_payment_by_hand_is_ours_and_can_be_corrected(kiln, bank):
    award = bank.approved()
    hear(kiln, award.report, 10_000)
    for fee in ("3", "4"):
        awards.pay(**bank.finance, award_id=award.pk, reference="W2", fee=fee, again=True)
        second = bank.live()[1]
        assert (second.channel, second.payments.get().fee) == ("", int(fee) * 100)
        bank.move(second, "return")


def test_marking_paid_never_overwrites_what_the_provider_holds(bank):
    award = bank.payee(bank.approved())
    result(bank, exported(bank)[0], *lines_of(award, "unclaimed T1"))
    with pytest.raises(Conflict, match="recorded as sent, in “T1”"):
        awards.pay(**bank.finance, award_id=award.pk, reference="WIRE-9")


@pytest.mark.parametrize("again", [False, True])
def test_a_file_never_goes_to_another_payee_than_its_batch_shows(kiln, bank, again):
    main, other = bank.payee(bank.paid(reporter="finch")), bank.approved(reporter="wren")
    reporters.link(actor=kiln.lead, reporter_id=main.reporter_id, other_id=other.reporter_id, reason="Same")
    release_payee(**bank.finance, reporter_id=other.reporter_id)
    batch = exported(bank)[0] if again else paying.create_batch(**bank.finance, provider="paypal")
    reporters.unlink(actor=kiln.lead, reporter_id=other.reporter_id, reason="Not the same")
    bank.payee(other)
    with pytest.raises(Conflict, match="make a new batch"):
        paying.export_batch(**bank.finance, batch_id=batch.pk, again=again)
