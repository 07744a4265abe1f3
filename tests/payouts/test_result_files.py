"""Result files in the providers' layouts. The rows are made up."""

import csv
import io

import pytest
from openpyxl import Workbook

from triage.common.errors import BadInput
from triage.payouts.result_files import read_result
from triage.workflows.payouts import paying

PAYPAL = (
    "Date,Name,Type,Status,Currency,Gross,Fee,Net,From Email Address,To Email Address,Transaction ID,"
    "Reference Txn ID,Invoice Number,Custom Number,Note,Balance Impact"
)
HISTORY = (
    "ID,Status,Direction,Source fee amount,Source fee currency,Target fee amount,Target fee currency,"
    "Source amount (after fees),Source currency,Target amount (after fees),Target currency,Reference"
)
STATEMENT = (
    "TransferWise ID,Amount,Currency,Description,Payment Reference,Exchange To,Exchange To Amount,Total fees"
)
US, FINCH = "pay@kiln.example", "finch@example.com"


def activity(kind, gross, transaction, related="", custom="", *, status="Completed", **more):
    out = gross.startswith("-")
    more = {"party": FINCH, "fee": "0.00", "note": "", "impact": "Debit" if out else "Credit"} | more
    ends = (US, more["party"]) if out else (more["party"], US)
    cells = [
        "03/02/2026",
        "",
        kind,
        status,
        "USD",
        gross,
        more["fee"],
        gross,
        *ends,
        transaction,
        related,
        "",
    ]
    return ",".join(f'"{cell}"' for cell in [*cells, custom, more["note"], more["impact"]])


def read(*lines, currency="USD"):
    return read_result("\n".join(lines).encode(), currency)


def told(lines):
    return [line.problem or (line.reference, line.outcome, line.amount, line.transaction) for line in lines]


PAYMENT = activity("Mass Pay Payment", "-1,500.55", "P1", custom="B1-A1", fee="-0.25")
PAID, RETURNED = (("B1-A1", outcome, 1_500_55, "P1") for outcome in ("paid", "returned"))
DOWNLOAD = [
    PAYPAL,
    activity("Mass Pay Reversal", "1,500.55", "R1", "P1", fee="0.25"),
    activity("Payment Refund", "9.00", "R2", "V1", party="shop@example.com"),
    activity("Payment Refund", "-40.00", "R3", "C1", party="customer@example.com"),
    activity("Website Payment", "40.00", "C1", party="customer@example.com", status="Refunded"),
    activity("Express Checkout Payment", "-9.00", "V1", custom="A4 paper", party="shop@example.com"),
    activity("Reversal of General Account Hold", "2,020.55", "H2", "H1", "B1-A2", party=""),
    activity("Mass Pay Payment", "-20.00", "P3", custom="B1-A3", status="Unclaimed"),
    activity("Bank Deposit to PP Account ", "500.00", "D1", "P2", "B1-A2", party=""),
    activity("General Currency Conversion", "500.00", "X1", "P2", "B1-A2", party=""),
    activity("General Currency Conversion", "-460.00", "X2", "P2", "B1-A2", party="").replace("USD", "EUR"),
    activity("Mass Pay Payment", "-500.00", "P2", custom="B1-A2"),
    PAYMENT,
    activity("Mass Payment", "-2,020.55", "M1", party=""),
    activity("General Account Hold", "-2,020.55", "H1", party="", status="Pending"),
]
DOWNLOADED = [("B1-A3", "pending", 20_00, "P3"), ("B1-A2", "paid", 500_00, "P2"), PAID, RETURNED]


def test_paypals_activity_gives_our_payments_and_their_reversals_and_nothing_else():
    lines = read(*DOWNLOAD)
    assert told(lines) == DOWNLOADED
    assert [(line.fee, line.fee_currency) for line in lines[2:]] == [(25, "USD"), (None, "")]
    assert told(read(PAYPAL, *DOWNLOAD[:0:-1])) == [PAID, RETURNED, *DOWNLOADED[1::-1]]


def test_the_download_is_read_as_a_european_spreadsheet_saves_it():
    text, swap = io.StringIO(), str.maketrans(".,", ",.")
    rows = (
        [*row[:5], *(cell.translate(swap) for cell in row[5:8]), *row[8:]] for row in csv.reader(DOWNLOAD)
    )
    csv.writer(text, delimiter=";").writerows(rows)
    assert told(read_result(text.getvalue().encode("utf-8-sig"), "USD")) == DOWNLOADED


def test_the_download_is_read_as_a_workbook_with_a_formulas_noise():
    book, file = Workbook(), io.BytesIO()
    header, *rows = csv.reader(DOWNLOAD)
    book.active.append(header)
    for row in rows:
        book.active.append([*row[:5], float(row[5].replace(",", "")) * (1 + 5e-16), *row[6:]])
    book.save(file)
    assert told(read_result(file.getvalue(), "USD")) == DOWNLOADED


@pytest.mark.parametrize(
    "reversal",
    [
        activity("Payment Reversal", "1,500.55", "R1", custom="B1-A1"),
        activity("Payment Refund", "1,500.55", "R1", "P1", note="B1-A2"),
        activity("Mass Pay Refund", "1,500.80", "R1", "P1"),
        activity("Mass Pay Payment", "1,500.55", "R1", custom="B1-A1", status="Returned"),
    ],
)
def test_a_reversal_follows_its_payment_and_has_its_transaction(reversal):
    assert told(read(PAYPAL, reversal, PAYMENT)) == [PAID, RETURNED]


def test_a_payment_made_again_after_a_reversal_comes_last():
    again, reversal = PAYMENT.replace("P1", "P9"), DOWNLOAD[1]
    assert told(read(PAYPAL, again, reversal, PAYMENT)) == [PAID, RETURNED, (*PAID[:3], "P9")]
    unlinked = activity("Payment Reversal", "1,500.55", "R1", custom="B1-A1")
    assert "does not say which" in read(PAYPAL, again, unlinked, PAYMENT)[1].problem


def test_a_reversal_alone_is_a_return():
    assert told(read(PAYPAL, activity("Payment Reversal", "1,500.55", "R1", "P1", "B1-A1"))) == [RETURNED]
    (line,) = read(PAYPAL, DOWNLOAD[1])
    assert (line.reference, line.email, line.outcome, line.transaction) == ("", "", "returned", "P1")
    (line,) = read("reference,type,status,amount,id", "B1-A1,Refund,Completed,5.00,R1")
    assert (line.outcome, line.transaction) == ("returned", "")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (activity("General Payment", "1,500.55", "R1", custom="B1-A1"), "nothing says that it reverses"),
        (activity("Rückbuchung", "1,500.55", "R1", "P1"), "nothing says that it reverses"),
        (activity("Payment Refund", "500.00", "R1", "P1"), "$500.00 came back of the $1,500.55"),
        (activity("Payment Refund", "1,500.55", "R1", "P1", status="Pending"), "not been completed"),
        (activity("Payment Refund", "1,500.55", "R1"), "neither its reference nor its transaction"),
        (activity("Payment Reversal", "-1,500.55", "R1", custom="B1-A1"), "its money goes out"),
        (activity("Mass Pay Payment", "5.00", "P2", custom="B1-A2", impact="Debit"), "says the opposite"),
        (activity("Mass Pay Payment", "-5.00", "P2", custom="B1-A2", impact="Memo"), "only a memo"),
        ('"03/02/2026,', "cannot be read"),
    ],
)
def test_a_row_in_doubt_changes_nothing_and_names_its_cause(row, cause):
    paid, doubtful = read(PAYPAL, PAYMENT, row)
    assert (told([paid]), doubtful.outcome) == ([PAID], "")
    assert cause in doubtful.problem
    assert bool(doubtful.status) == (cause != "cannot be read")


def test_a_denied_refund_leaves_the_payment_standing():
    denied = activity("Payment Refund", "1,500.55", "R1", "P1", status="Denied")
    assert told(read(PAYPAL, denied, PAYMENT)) == [PAID]


@pytest.mark.parametrize(
    "lines",
    [
        ("reference,status,amount", "B1-A1,Completed,-5.00", "B1-A2,Completed,5.00"),
        ("email,status,amount", "ada@example.com,Completed,(5.00)", "finch@example.com,Completed,5.00"),
        (PAYPAL, activity("Mass Pay Payment", "5.00", "P2", custom="B1-A2")),
        ("Custom Number,Type,Status,Gross,Net", "B1-A2,General Payment,Completed,5.00,5.00"),
    ],
)
def test_money_that_comes_in_is_never_a_payment(lines):
    assert "Its money comes in" in read(*lines)[-1].problem


def test_a_list_of_positive_payments_may_write_a_refund_with_a_minus():
    rows = "B1-A1,Refund,Completed,-1500.55,R1", "B1-A1,Payment,Completed,1500.55,P1"
    assert told(read("reference,type,status,amount,id", *rows)) == [PAID, RETURNED]


def test_a_download_without_references_is_matched_by_address_or_by_note():
    (line,) = read(PAYPAL, PAYMENT.replace("B1-A1", ""), DOWNLOAD[4])
    assert (line.reference, line.email, line.outcome) == ("", FINCH, "paid")
    by_hand = activity("General Payment", "-1,500.55", "P1", note="Thank you! B1-A1")
    assert told(read(PAYPAL, by_hand)) == [PAID]


def test_a_statement_with_nothing_of_ours_says_so():
    with pytest.raises(BadInput, match="No line of this statement"):
        read(PAYPAL, *DOWNLOAD[-2:])


def test_paypals_payout_log():
    lines = read(
        "Mass payment details\nPayment amount,$520.00 USD\n",
        "Transaction ID,Recipient,Unique Identifier,Amount,Fee,Status,Reason Code",
        f"P1,{FINCH},B1-A1,$500.00 USD,$0.25 USD,Completed,",
        ",ada@example.com,B1-A2,$20.00 USD,$0.25 USD,Unclaimed,1001",
    )
    assert told(lines) == [("B1-A1", "paid", 500_00, "P1"), ("B1-A2", "pending", 20_00, "")]
    assert (lines[0].fee, lines[0].fee_currency) == (25, "USD")


def test_paypals_payout_items_keep_one_kind_of_id():
    lines = read(
        "payout_item_id,transaction_id,transaction_status,payout_item.sender_item_id,payout_item.amount.value",
        "I1,P1,SUCCESS,B1-A1,1500.55",
        "I2,,UNCLAIMED,B1-A2,20.00",
    )
    assert told(lines) == [PAID, ("B1-A2", "pending", 20_00, "")]


def test_wises_transfer_history():
    lines = read(
        HISTORY,
        "TRANSFER-1,COMPLETED,OUT,6.12,EUR,,,1380.51,EUR,1500.55,USD,B1-A1",
        "TRANSFER-2,COMPLETED,OUT,1.00,USD,0.50,USD,500.0,USD,74210,JPY,B1-A2",
        "TRANSFER-3,REFUNDED,OUT,310,JPY,,,2968,JPY,20.00,USD,B1-A3",
        "TRANSFER-4,CANCELLED,OUT,1.13,USD,,,30.00,USD,30.00,USD,B1-A4",
        "TRANSFER-5,COMPLETED,IN,,,,,9000.00,USD,9000.00,USD,Top up",
        "BALANCE_TRANSACTION-6,COMPLETED,NEUTRAL,1.20,EUR,,,100.00,EUR,108.00,USD,",
        "CARD_TRANSACTION-7,REFUNDED,IN,,,,,12.00,GBP,12.00,GBP,",
        "TRANSFER-8,COMPLETED,IN,,,,,40.00,USD,40.00,USD,B1-A5",
        "TRANSFER-9,COMPLETED,OUT,1.00,EUR,,,50.00,EUR,43.00,GBP,B1-A6",
    )
    assert [(line.outcome, line.amount, line.fee, line.fee_currency) for line in lines[:4]] == [
        ("paid", 1_500_55, 6_12, "EUR"),
        ("paid", 500_00, 1_50, "USD"),
        ("returned", 20_00, 310, "JPY"),
        ("failed", 30_00, None, ""),
    ]
    assert [line.problem[:20] for line in lines[4:]] == ["Its money comes in, ", "The amount is in GBP"]


@pytest.mark.parametrize(
    ("rows", "fee"),
    [
        (["TRANSFER-1,-1501.68,USD,Sent money to Ann Fee,B1-A1,,,1.13"], (1_13, "USD")),
        (["TRANSFER-1,-1386.63,EUR,Sent money to Ann Fee,B1-A1,USD,1500.55,6.12"], (6_12, "EUR")),
        (
            [
                "TRANSFER-1,-1500.55,USD,Sent money to Ann Fee,B1-A1,,,1.13",
                "FEE-TRANSFER-1,-1.13,USD,Wise Charges for: TRANSFER-1,B1-A1,,,0",
            ],
            (1_13, "USD"),
        ),
    ],
)
def test_wises_statement_with_its_fees_included_or_apart(rows, fee):
    other = "CARD-2,-9.00,USD,Card transaction,,,,0.00", "TRANSFER-3,90.00,USD,Received money,INV-7,,,0.00"
    paid, returned = ((*each[:3], "TRANSFER-1") for each in (PAID, RETURNED))
    (line,) = read(STATEMENT, *rows, *other)
    assert (told([line]), (line.fee, line.fee_currency)) == ([paid], fee)
    refunds = [row.replace(",-", ",") for row in rows]
    assert told(read(STATEMENT, *refunds, *other, *rows)) == [paid, returned]
    assert told(read(STATEMENT, *refunds)) == [returned]


@pytest.mark.parametrize(
    ("heading", "cell", "fee"),
    [("Fee (EUR)", "0.45", (45, "EUR")), ("Fee", "£2", (2_00, "GBP")), ("Fee", "N/A", (None, ""))],
)
def test_a_fee_has_its_own_currency(heading, cell, fee):
    (line,) = read(f"reference,status,amount,{heading}", f"A-1,paid,5,{cell}")
    assert (line.fee, line.fee_currency) == fee


@pytest.mark.parametrize(("fee", "amount"), [("", 1_500_00), ("0.25", 1_500_00), ("0,25", 1_50)])
def test_a_comma_sets_off_thousands_unless_the_file_shows_otherwise(fee, amount):
    assert read("reference;status;amount;fee", f"A-1;paid;1,500;{fee}")[0].amount == amount


def test_an_id_that_a_spreadsheet_rounded_is_not_kept():
    assert read("reference,status,amount,transaction_id", "A-1,paid,5,1.23457E+17")[0].transaction == ""


def test_wises_statement_in_capitals_with_a_total_and_a_payee_called_sum():
    header = "TRANSFERWISE ID,AMOUNT,PAYMENT REFERENCE,PAYEE NAME"
    assert told(read(header, "P1,-1500.55,B1-A1,Sum", "Total,-1500.55,,")) == [PAID]


def test_an_activity_download_settles_a_batch_and_a_second_import_changes_nothing(bank):
    for _ in range(2):
        bank.payee(bank.approved("low"))
    batch = paying.create_batch(**bank.finance, provider="paypal")
    exported = paying.export_batch(**bank.finance, batch_id=batch.pk)
    first, second = (row[3] for row in csv.reader(exported.splitlines()))
    rows = [
        PAYPAL,
        activity("Mass Pay Reversal", "500.00", "R1", "P2"),
        activity("Mass Pay Payment", "-500.00", "P2", custom=second),
        activity("Mass Pay Payment", "-500.00", "P1", custom=first),
        activity("General Card Deposit", "500.00", "D1", "P1", first),
    ]
    for counts in ({"paid": 2, "returned": 1}, {"unchanged": 3}):
        outcome = paying.import_result(**bank.finance, batch_id=batch.pk, file="\n".join(rows).encode())
        assert (outcome.counts, outcome.problems) == (counts, [])
        assert [award.state for award in bank.live()] == ["paid", "returned"]
