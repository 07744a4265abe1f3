"""Every attempt to pay is a row, which keeps what it left with."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction

from tests.payouts.test_paying import exported, result, states
from tests.payouts.test_paying_twice import given_up
from tests.payouts.test_platform import hear
from triage.common.errors import BadInput, Conflict, Stale
from triage.payouts.audit import ledger_faults
from triage.payouts.models import Entry, Payment
from triage.payouts.payment_listing import batches_summed, payments_shown
from triage.workflows import embargoes, verdicts
from triage.workflows.payouts import awards, paying


def attempts():
    return [(payment.state, payment.amount / 100) for payment in Payment.objects.all()]


def summed(bank, batch):
    row = batches_summed(bank.cast.finance, bank.cast.program).get(pk=batch.pk)
    return row.state, row.paid / 100


def resolve(bank, left):
    for _ in range(2):
        paying.resolve_payment(
            **bank.finance, payment_id=Payment.objects.last().pk, left=left, reason="Asked PayPal"
        )


@pytest.mark.postgres
@pytest.mark.parametrize("state", Payment.LIVE)
def test_the_database_allows_one_live_payment_for_an_award(bank, state):
    award = bank.paid()
    with pytest.raises(IntegrityError), transaction.atomic():
        Payment.objects.create(award=award, method="hand", amount=1, state=state)


@pytest.mark.parametrize(
    ("line", "state", "batch_state"),
    [
        ("Unclaimed,500.00", "pending", "awaiting"),
        ("Pending,500.00", "pending", "awaiting"),
        ("Under review,500.00", "unknown", "doubtful"),
        ("paid,490.00", "unknown", "doubtful"),
    ],
)
def test_what_a_result_has_named_is_neither_exported_again_nor_freed(bank, line, state, batch_state):
    paid, held, unheard = (bank.payee(bank.approved("low")) for _ in range(3))
    batch, _ = exported(bank)
    result(bank, batch, f"A-{paid.pk},paid,500.00,T1,", f"A-{held.pk},{line},,", f"A-{unheard.pk},,500.00,,")
    (again,) = paying.export_batch(**bank.finance, batch_id=batch.pk, again=True).splitlines()
    assert f"-A{unheard.pk}," in again

    paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="That line was left out")
    assert [each for each, _ in attempts()] == ["paid", state, "dropped"]
    assert (states(bank), summed(bank, batch)) == (["paid", "sent", "approved"], (batch_state, 500))
    with pytest.raises(Conflict, match="provider has 1 of its payments"):
        paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="Again")

    result(bank, batch, f"A-{held.pk},paid,500.00,T2,")
    assert summed(bank, batch) == ("partly_paid", 1_000)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("paid paid", ("paid", 1_000)),
        ("paid failed", ("partly_paid", 500)),
        ("failed returned", ("failed", 0)),
    ],
)
def test_a_batch_is_what_its_payments_are(bank, words, expected):
    pair = [bank.payee(bank.approved("low")) for _ in range(2)]
    batch, _ = exported(bank)
    result(
        bank, batch, *(f"A-{each.pk},{word},500,," for each, word in zip(pair, words.split(), strict=True))
    )
    assert summed(bank, batch) == expected


@pytest.mark.parametrize("way", ["cancelled", "fail", "return"])
def test_an_attempt_that_was_given_up_comes_back_if_the_provider_holds_it(bank, way):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    if way == "cancelled":
        paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="Thought it was lost")
    else:
        bank.move(award, way)
        bank.move(award, "retry")
    second = paying.create_batch(**bank.finance, provider="paypal")
    result(bank, batch, f"A-{award.pk},Unclaimed,10000,,")
    assert (states(bank), summed(bank, batch)[0]) == (["sent"], "awaiting")
    with pytest.raises(Conflict, match="nothing left to pay"):
        paying.export_batch(**bank.finance, batch_id=second.pk)


def test_a_held_payment_whose_award_has_changed_stops_that_award(bank):
    award = bank.payee(bank.approved())
    batch, _ = given_up(bank, award)
    bank.accept(award.report.finding, "low")
    result(bank, batch, f"A-{award.pk},Unclaimed,10000,,")
    with pytest.raises(Conflict, match="second payment may have left"):
        bank.approve(award)
    result(bank, batch, f"A-{award.pk},Returned,10000,,")
    assert bank.approve(award).state == "approved"


def test_an_old_pending_line_undoes_no_later_word(bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    pending = f"A-{award.pk},Unclaimed,10000,,"
    result(bank, batch, pending)
    bank.move(award, "return")
    assert (result(bank, batch, pending).counts, states(bank)) == ({"unchanged": 1}, ["returned"])


@pytest.mark.postgres
@pytest.mark.parametrize("transactions", [("T1", "T2"), ("", "")])
@pytest.mark.parametrize("left", [True, False])
def test_a_second_transaction_stays_on_the_award_until_a_person_decides(bank, transactions, left):
    award, other = bank.payee(bank.approved()), bank.payee(bank.approved("low"))
    batch, _ = exported(bank)
    twice = [f"A-{award.pk},paid,10000.00,{each},2.00" for each in transactions]
    for _ in range(2):
        assert "paid twice" in result(bank, batch, *twice).problems[0]["cause"]
    assert result(bank, batch, f"A-{other.pk},paid,500.00,T3,").problems == []
    assert [payment.state for payment in award.payments.all()] == ["paid", "suspected"]
    assert (summed(bank, batch), bank.spent()) == (("doubtful", 10_500), (0, 10_500))
    bank.check()

    resolve(bank, left)
    result(bank, batch, *twice)
    assert summed(bank, batch) == ("paid", 20_500 if left else 10_500)
    assert bank.differences() == ([(10_000, 20_000)] if left else [])
    assert Entry.objects.filter(target="fees").count() == (2 if left else 1)


def test_a_second_payment_that_comes_back_is_not_owed_again(kiln, bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    result(bank, batch, *(f"A-{award.pk},paid,10000,{each}," for each in ("T1", "T2")))
    resolve(bank, left=True)
    assert "Overpaid" in kiln.client(kiln.finance).get(f"/p/kiln/awards/{award.pk}/").text
    result(bank, batch, f"A-{award.pk},Reversed,10000,T2,")
    assert (states(bank), bank.spent(), bank.differences()) == (["paid"], (0, 10_000), [])


def test_where_the_money_went_is_kept_when_the_payee_is_corrected(kiln, bank):
    award = bank.payee(bank.approved(), name="Ada", email="wrong@example.com")
    batch, _ = exported(bank)
    bank.payee(award, email="right@example.com")
    assert result(bank, batch, "wrong@example.com,failed,10000", header="email,status,amount").counts == {
        "failed": 1
    }
    ids = [award.payments.get().pk]
    assert payments_shown(kiln.finance, kiln.program, ids)[0].destination == "Ada · wrong@example.com"
    assert payments_shown(kiln.lead, kiln.program, ids)[0].destination == ""
    assert "wrong@" not in str(list(Payment.objects.values()))


def test_a_second_export_pays_nothing_for_a_finding_that_was_rejected_since(kiln, bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    verdicts.decide(actor=kiln.lead, finding_id=award.report.finding_id, state="informative", reason="No.")
    with pytest.raises(Conflict, match="overpayment"):
        paying.export_batch(**bank.finance, batch_id=batch.pk, again=True)


def test_a_payment_by_hand_is_recorded_only_at_the_amount_that_was_transferred(bank):
    award = bank.approved()
    bank.accept(award.report.finding, "low")
    bank.approve(award)
    with pytest.raises(Stale, match=r"now for \$500.00, not \$10,000.00"):
        awards.pay(**bank.finance, award_id=award.pk, amount="10000.00")
    with pytest.raises(BadInput, match="before its report"):
        awards.pay(**bank.finance, award_id=award.pk, paid_at=award.report.submitted_at - timedelta(days=2))
    assert attempts() == []


@pytest.mark.parametrize("other", [{"reference": "W2", "fee": "3"}, {"reference": "W1", "fee": "9"}])
def test_another_transfer_is_never_dropped(bank, other):
    pay = {**bank.finance, "award_id": bank.approved().pk}
    for _ in range(2):
        awards.pay(**pay, reference="W1", fee="3")
    with pytest.raises(Conflict, match=r"already recorded as paid, in “W1” and with a fee of \$3.00"):
        awards.pay(**pay, **other)
    for _ in range(2):
        awards.pay(**pay, reference="W2", fee="4", again=True)
    assert [(each.payment_reference, each.fee) for each in Payment.objects.all()] == [
        ("W1", 300),
        ("W2", 400),
    ]
    assert (bank.spent(), bank.differences()) == ((0, 20_000), [(10_000, 20_000)])


def test_each_attempt_keeps_its_own_reference(bank):
    award = bank.approved()
    awards.pay(**bank.finance, award_id=award.pk, reference="W1")
    bank.move(award, "return")
    bank.move(award, "retry")
    awards.pay(**bank.finance, award_id=award.pk, reference="W2")
    assert list(award.payments.values_list("state", "payment_reference")) == [
        ("returned", "W1"),
        ("paid", "W2"),
    ]


def test_a_platforms_bounty_is_a_payment(kiln, bank):
    report = bank.approved().report
    hear(kiln, report, 8_000)
    payment = Payment.objects.get()
    assert (payment.method, payment.amount, payment.platform_report) == (
        "platform",
        8_000_00,
        report.external_id,
    )


def test_a_fee_in_another_currency_stays_on_its_payment(bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank, "wise")
    header = "reference,status,amount,fee,fee_currency"
    assert result(bank, batch, f"A-{award.pk},paid,10000,4.10,EUR", header=header).counts == {"paid": 1}
    assert list(award.payments.values_list("fee", "fee_currency")) == [(410, "EUR")]
    assert not Entry.objects.filter(target="fees")


def test_a_paid_award_with_no_payment_is_a_fault(kiln, bank):
    award = bank.paid()
    award.payments.update(state="dropped")
    assert ledger_faults(kiln.program) == [f"{award} is paid, but has no payment."]
    award.payments.update(state="paid")


def test_small_awards_wait_and_then_go_as_one_transfer(kiln, bank):
    kiln.configure(payouts={"minimum_payout": 900})
    first = bank.payee(bank.approved("low", reporter="finch"))
    bank.payee(bank.approved("low", reporter="wren"))
    with pytest.raises(Conflict, match=r"owed \$900.00, the minimum payout"):
        exported(bank)
    bank.approved("low", reporter="finch")
    with pytest.raises(Conflict, match="minimum payout"):
        paying.create_batch(**bank.finance, provider="paypal", award_ids=[first.pk])

    batch, text = exported(bank)
    reference = f"B{batch.pk}-A{first.pk}"
    assert text.splitlines() == [f"finch@example.com,1000.00,USD,{reference},Bug bounty: Kiln,PAYPAL"]
    assert paying.export_batch(**bank.finance, batch_id=batch.pk, again=True) == text
    for counted in ("paid", "unchanged"):
        assert result(bank, batch, f"{reference},paid,1000,T1,20").counts == {counted: 1}
    assert (states(bank), Entry.objects.get(target="fees").amount) == (["paid", "approved", "paid"], 20_00)


def test_one_payees_awards_are_split_at_paypals_limit(kiln, bank):
    kiln.configure(payouts={"minimum_payout": 20})
    bank.payee(bank.approved("low", reporter="finch"))
    for _ in range(2):
        bank.approved(reporter="finch")
    assert [line.split(",")[1] for line in exported(bank)[1].splitlines()] == ["10500.00", "10000.00"]


def test_only_a_platform_that_pays_can_be_a_channel(kiln, bank):
    award = bank.proposed()
    type(award.report).objects.update(platform="import")
    with pytest.raises(Conflict, match="platform that pays"):
        awards.route(**bank.finance, award_id=award.pk, on_platform=True)
    assert "Pay on" not in kiln.client(kiln.finance).get(f"/p/kiln/awards/{award.pk}/").text


def test_a_reversal_undoes_only_its_own_transaction(bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    result(bank, batch, f"A-{award.pk},paid,10000,T1,")
    assert (
        "another transaction" in result(bank, batch, f"A-{award.pk},Reversed,10000,T0,").problems[0]["cause"]
    )
    assert result(bank, batch, ",Reversed,10000,T1,").counts == {"returned": 1}


def test_the_awards_of_one_transfer_share_its_fate(kiln, bank):
    kiln.configure(payouts={"minimum_payout": 900})
    first, second = bank.payee(bank.approved("low", reporter="finch")), bank.approved("low", reporter="finch")
    batch, _ = exported(bank)
    client, url = kiln.client(kiln.finance), f"/p/kiln/awards/{second.pk}/"
    assert "one transfer of $1,000.00 for 2 awards" in client.get(url).text
    assert client.get(f"/p/kiln/batches/{batch.pk}/").text.count("finch@example.com") == 1
    for _ in range(2):
        awards.pay(**bank.finance, award_id=second.pk, reference="T1", fee="20")
    result(bank, batch, *(f"A-{first.pk},paid,1000,{each},20" for each in ("T1", "T2")))
    assert "whether $1,000.00 left" in client.get(url).text

    resolve(bank, left=False)
    assert (summed(bank, batch), Entry.objects.get(target="fees").amount) == (("paid", 1_000), 20_00)
    bank.move(first, "return")
    assert states(bank) == ["returned", "returned"]


def test_a_transfer_is_stated_whole_though_part_of_it_is_under_an_embargo(kiln, bank):
    kiln.configure(payouts={"minimum_payout": 100})
    hidden, shown = bank.payee(bank.approved(reporter="finch")), bank.approved("low", reporter="finch")
    embargoes.embargo(actor=kiln.lead, finding_id=hidden.report.finding_id, usernames=["lead"])
    batch, _ = exported(bank)
    client = kiln.client(kiln.finance)
    assert "one transfer of $10,500.00 for 2 awards" in client.get(f"/p/kiln/awards/{shown.pk}/").text
    assert f"/awards/{hidden.pk}/" not in client.get(f"/p/kiln/batches/{batch.pk}/").text
    with pytest.raises(Conflict, match="finance has to record this"):
        awards.pay(**bank.lead, award_id=shown.pk)


def test_a_fee_that_is_posted_on_another_award_is_a_fault(kiln, bank):
    charged, other = bank.approved(), bank.paid()
    awards.pay(**bank.finance, award_id=charged.pk, fee="3")
    charged.payments.update(fee=0)
    other.payments.update(fee=3_00)
    assert ledger_faults(kiln.program) == [f"{other} has fees that are not in the ledger."]
    other.payments.update(fee=0)


def test_a_fee_follows_its_payment_to_an_award_of_its_own(kiln, bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    result(bank, batch, f"A-{award.pk},failed,10000,T1,2")
    bank.accept(award.report.finding, "low")
    result(bank, batch, f"A-{award.pk},paid,10000,T1,2")
    assert (Payment.objects.get().meant_for, ledger_faults(kiln.program)) == (award, [])
