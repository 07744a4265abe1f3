from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction

from tests.support.cast import START
from tests.support.money import Bank
from triage.common.errors import BadInput, Conflict, Forbidden, Stale
from triage.findings.models import Event
from triage.payouts import files
from triage.payouts.models import Batch, Entry, Payee, Payment
from triage.payouts.payees import payee_erase
from triage.payouts.result_files import read_result
from triage.workflows.change import begin
from triage.workflows.payouts import paying
from triage.workflows.payouts.payees import release_payee, save_payee, share_payee

IBAN = "DE89 3704 0044 0532 0130 00"


def exported(bank, provider="paypal"):
    batch = paying.create_batch(**bank.finance, provider=provider)
    return batch, paying.export_batch(**bank.finance, batch_id=batch.pk)


def result(bank, batch, *lines, header="reference,status,amount,transaction_id,fee"):
    text = "\n".join([header, *lines])
    return paying.import_result(**bank.finance, batch_id=batch.pk, file=text.encode())


def states(bank):
    return [award.state for award in bank.live()]


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("paypal", ["finch@example.com,10000.00,USD,{ref},Bug bounty: Kiln,PAYPAL"]),
        (
            "wise",
            [
                "name,recipientEmail,paymentReference,receiverType,amountCurrency,amount,sourceCurrency,targetCurrency",
                "'=Finch,finch@example.com,{ref},PERSON,target,10000.00,USD,USD",
            ],
        ),
        (
            "wise_iban",
            [
                "name,recipientEmail,paymentReference,referenceNumber,receiverType,amountCurrency,amount,"
                "sourceCurrency,targetCurrency,IBAN",
                "'=Finch,finch@example.com,{ref},{ref},PERSON,target,10000.00,USD,USD,DE89370400440532013000",
            ],
        ),
        (
            "plain",
            [
                "reference,name,email,iban,country,amount,currency,status,transaction_id,fee",
                "{ref},'=Finch,finch@example.com,DE89370400440532013000,,10000.00,USD,,,",
            ],
        ),
    ],
)
def test_payment_files(bank, provider, expected):
    award = bank.payee(bank.approved(), name="=Finch", email="finch@example.com", iban=IBAN)
    batch, text = exported(bank, provider)
    assert text.splitlines() == [line.format(ref=f"B{batch.pk}-A{award.pk}") for line in expected]
    assert states(bank) == ["sent"]


@pytest.mark.postgres
def test_an_award_is_in_one_live_batch_at_most(kiln, bank):
    award = bank.payee(bank.approved())
    paying.create_batch(**bank.finance, provider="paypal")
    with pytest.raises(Conflict, match="in a batch already"):
        paying.create_batch(**bank.finance, provider="wise", award_ids=[award.pk])
    with pytest.raises(IntegrityError), transaction.atomic():
        Payment.objects.create(batch=Batch.objects.create(program=kiln.program), award=award, amount=1)


def test_a_second_export_warns(bank):
    bank.payee(bank.approved())
    batch, text = exported(bank)
    with pytest.raises(Conflict, match="pays everyone twice"):
        paying.export_batch(**bank.finance, batch_id=batch.pk)
    assert paying.export_batch(**bank.finance, batch_id=batch.pk, again=True) == text


def test_the_providers_limits_are_checked(bank, monkeypatch):
    monkeypatch.setitem(files.MOST_ITEMS, "paypal", 1)
    large, *small = (bank.payee(bank.approved(severity)).pk for severity in ("critical", "low", "low"))
    with pytest.raises(Conflict, match=r"over PayPal's limit of \$20,000.00"):
        paying.create_batch(**bank.finance, provider="paypal", award_ids=[large])
    with pytest.raises(BadInput, match="takes 1 payments in a file, not 2"):
        paying.create_batch(**bank.finance, provider="paypal", award_ids=small)
    assert paying.create_batch(**bank.finance, provider="paypal").items.get().award_id == small[0]


def test_a_program_can_require_clearance(kiln, bank):
    kiln.configure(payouts={"require_clearance": True})
    bank.payee(bank.approved())
    with pytest.raises(Conflict, match="tax form is not cleared"):
        exported(bank)


def test_what_changes_between_batching_and_exporting_is_not_paid(kiln, bank):
    regraded, doubted = bank.payee(bank.approved()), bank.payee(bank.approved())
    batch = paying.create_batch(**bank.finance, provider="paypal")
    bank.accept(regraded.report.finding, "low")
    kiln.copy(doubted.report.finding, submitted_at=START - timedelta(days=1))
    with pytest.raises(Conflict, match="automatic link"):
        paying.export_batch(**bank.finance, batch_id=batch.pk)
    assert [item.state for item in batch.items.all()] == ["dropped", "ready"]


def test_a_changed_payee_is_held_until_a_second_person_releases_it(kiln, bank):
    award = bank.payee(bank.approved(reporter="finch"))
    bank.payee(award, email="elsewhere@example.com")
    bank.accept(reporter="finch")
    assert states(bank) == ["held", "held"]
    with pytest.raises(Conflict, match="second person"):
        bank.move(award, "release")
    with pytest.raises(Forbidden, match="You made this change"):
        release_payee(**bank.finance, reporter_id=award.reporter_id)
    with pytest.raises(Stale):
        release_payee(**bank.lead, reporter_id=award.reporter_id, version=1)

    release_payee(**bank.lead, reporter_id=award.reporter_id, version=2)
    assert states(bank) == ["approved", "proposed"]
    assert "elsewhere@" not in str(list(Event.objects.values()))


def test_a_second_export_never_goes_to_new_details(bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    bank.payee(award, email="elsewhere@example.com")
    with pytest.raises(Conflict, match="has changed since"):
        paying.export_batch(**bank.finance, batch_id=batch.pk, again=True)
    paying.cancel_batch(**bank.finance, batch_id=batch.pk, reason="Never uploaded")
    assert states(bank) == ["held"]


def test_a_shared_payee_is_held_in_every_program(kiln, other, bank):
    elsewhere = Bank(other)
    ours, theirs = bank.payee(bank.approved()), elsewhere.approved()
    other.configure(members=[{"username": "finance", "role": "finance"}])
    share = {"program": other.program, "reporter_id": theirs.reporter_id}
    share_payee(actor=kiln.finance, payee_id=Payee.objects.get().pk, **share)
    assert states(bank) + states(elsewhere) == ["held", "held"]
    with pytest.raises(Forbidden, match="same role in both"):
        save_payee(actor=other.finance, details={"email": "mine@example.com"}, **share)
    assert ours.reporter.payee_link.payee.email != "mine@example.com"


@pytest.mark.parametrize(
    ("details", "cause"),
    [({"iban": IBAN.replace("89", "88")}, "check digits"), ({"email": "-x@example.com"}, "payment file")],
)
def test_bad_payee_details_are_refused(bank, details, cause):
    with pytest.raises(BadInput, match=cause):
        bank.payee(bank.proposed(), **details)


def test_erasing_a_payee_keeps_the_ledger_whole(kiln, bank):
    award = bank.payee(bank.approved(), name="Ada Finch", email="ada@example.com", iban=IBAN)
    batch, _ = exported(bank)
    result(bank, batch, f"A-{award.pk},paid,10000.00,T1,", "ada@example.com,paid,1,T2,")
    with begin(kiln.program.pk) as change:
        payee_erase(change, reporter=award.reporter)
    kept = str([list(model.objects.values()) for model in (Payee, Batch, Payment, Event)]).lower()
    assert not any(word in kept for word in ("ada finch", "ada@", "de89"))
    assert Payee.objects.get().sealed_details == ""
    assert bank.spent() == (0, 10_000)


def test_a_result_marks_each_award_and_lists_the_rest(bank):
    for _ in range(5):
        bank.payee(bank.approved("low"))
    batch, _ = exported(bank)
    a, b, c, d, e = (item.reference for item in batch.items.all())
    lines = [
        f"{a},SUCCESS,500.00,T1,10.00",
        f"{b},FAILED,500.00,T2,",
        f"{c},Refunded,500.00,T3,",
        f"{d},SUCCESS,50.00,T4,",
        f"{e},UNCLAIMED,500.00,T5,",
        f"B{batch.pk}-A999999,SUCCESS,500.00,T6,",
        f"{e},maybe,500.00,T7,",
    ]
    outcome = result(bank, batch, *lines)
    assert states(bank) == ["paid", "failed", "returned", "sent", "sent"]
    assert [(problem["place"], problem["cause"][:22]) for problem in outcome.problems] == [
        ("line 5", "The amount differs: th"),
        ("line 7", "It matches nothing in "),
        ("line 8", "The status “maybe” is "),
    ]
    assert (bank.live()[0].payment_reference, batch.items.first().fee, bank.spent()) == (
        "T1",
        10_00,
        (2_000, 500),
    )

    entries = Entry.objects.count()
    assert result(bank, batch, *lines).counts == {"unchanged": 3, "pending": 1}
    assert Entry.objects.count() == entries


def test_an_old_result_neither_undoes_a_return_nor_settles_the_retry(bank):
    award = bank.payee(bank.approved())
    first, _ = exported(bank)
    paid = f"B{first.pk}-A{award.pk},paid,10000.00,T1,"
    result(bank, first, paid)
    result(bank, first, paid.replace("paid", "returned"))
    bank.move(award, "retry")
    second, _ = exported(bank)
    result(bank, first, paid)
    assert f"belongs to batch B-{first.pk}" in result(bank, second, paid).problems[0]["cause"]
    assert states(bank) == ["sent"]


def test_a_cancelled_batch_that_was_paid_after_all_is_not_paid_again(bank):
    award = bank.payee(bank.approved())
    first, _ = exported(bank)
    paying.cancel_batch(**bank.finance, batch_id=first.pk, reason="Thought it was lost")
    second = paying.create_batch(**bank.finance, provider="wise")
    result(bank, first, f"A-{award.pk},paid,10000.00,T1,")
    assert (states(bank), second.items.get().state) == (["paid"], "dropped")


def test_two_transactions_for_one_payment_are_pointed_out(bank):
    award = bank.payee(bank.approved())
    batch, _ = exported(bank)
    outcome = result(bank, batch, *(f"A-{award.pk},paid,10000.00,{each}," for each in ("T1", "T2")))
    assert "paid twice" in outcome.problems[0]["cause"]
    assert bank.spent() == (0, 10_000)


def test_an_ambiguous_amount_is_settled_by_its_column_or_refused_by_name(bank):
    first, second = bank.payee(bank.approved("medium")), bank.payee(bank.approved("low"))
    batch, _ = exported(bank)
    header, doubtful = "Payment Reference;Status;Amount (USD)", f"A-{first.pk};Completed;2.500"
    assert "“2.500” is ambiguous" in result(bank, batch, doubtful, header=header).problems[0]["cause"]
    result(bank, batch, doubtful, f"A-{second.pk};Completed;500,00", header=header)
    assert states(bank) == ["paid", "paid"]


def test_a_line_with_no_reference_is_matched_by_its_address_and_currency_is_checked(bank):
    bank.payee(bank.approved(reporter="finch"))
    batch, _ = exported(bank)
    header, line = "recipient,status,amount,currency", "Finch@example.com,paid,10000.00,"
    assert "is in EUR" in result(bank, batch, line + "EUR", header=header).problems[0]["cause"]
    assert result(bank, batch, line + "USD", header=header).counts == {"paid": 1}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_result_is_read_as_a_spreadsheet_saved_it(encoding):
    text = (
        "Payouts, März\r\n\r\nName;Transaction Status; Sender Item ID ;Amount;Currency;Fee\r\n"
        "Zoë;Success;B1-A1;1.500,00 €;eur.;-0,25\r\n;;;;;\r\nTotal;;;1.500,00 €;;\r\n"
    )
    (line,) = read_result(text.encode(encoding), "EUR")
    assert (line.reference, line.outcome, line.amount, line.fee) == ("B1-A1", "paid", 1_500_00, 25)
