"""Whatever finance types or uploads is read, or refused with a cause."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from tests.support.fuzzing import seeded, text_of
from triage.common.amounts import plain, to_minor
from triage.common.errors import BadInput
from triage.payouts.result_files import read_result

FIGURES = ("1", "00", "000", "9" * 5000, "٣", "²", ".", ",", " ", "'", "-", "(", ")", "$", "USD", "e9", "NaN")
CELLS = st.sampled_from(["B1-A1", "paid", "Failed", "10.00", "USD", "2026-03-02"]) | text_of(
    *FIGURES, '"', "\n"
)


@seeded
@given(text_of(*FIGURES), st.sampled_from(["USD", "JPY", "KWD"]))
def test_an_amount_that_is_read_can_be_written_and_read_again(text, currency):
    with suppress(BadInput):
        minor = to_minor(text, currency)
        assert minor >= 0
        assert to_minor(plain(minor, currency), currency, mark=".") == minor


@seeded
@given(st.lists(st.lists(CELLS, max_size=7), max_size=4), st.sampled_from(",;\t"))
def test_every_line_of_a_result_has_a_place(rows, mark):
    header = ["reference", "status", "amount", "fee", "currency", "date"]
    content = "\n".join(mark.join(row) for row in [header, *rows]).encode()
    with suppress(BadInput):
        assert all(line.place for line in read_result(content, "USD"))


ACTIVITY = st.tuples(
    st.sampled_from(["Mass Pay Payment", "Payment Reversal", "General Account Hold", "Bank Deposit", ""]),
    st.sampled_from(["Completed", "Reversed", "Pending", "Denied", ""]),
    st.sampled_from(["-5.00", "5.00", "2.00", ""]),
    st.sampled_from(["T1", "T2", ""]),
    st.sampled_from(["T1", "T2", ""]),
    st.sampled_from(["B1-A1", "B1-A2", ""]),
)


@seeded
@given(st.lists(ACTIVITY, min_size=1, max_size=6))
def test_in_a_statement_only_money_that_goes_out_is_paid(rows):
    header = "Type,Status,Gross,Transaction ID,Reference Txn ID,Custom Number"
    with suppress(BadInput):
        for line in read_result("\n".join([header, *map(",".join, rows)]).encode(), "USD"):
            assert bool(line.outcome) != bool(line.problem)
            if line.outcome == "paid":
                assert rows[int(line.place.split()[1]) - 2][1:3] == ("Completed", "-5.00")
