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
