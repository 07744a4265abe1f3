from decimal import Decimal

import pytest
from babel.numbers import list_currencies
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.fuzzing import seeded
from triage.common.amounts import (
    LARGEST,
    column_mark,
    decimals,
    plain,
    pretty,
    split_sign,
    to_decimal,
    to_minor,
)
from triage.common.errors import BadInput
from triage.web.templatetags.ui import figure, money


@pytest.mark.parametrize(
    ("written", "currency", "minor"),
    [
        ("1.500,00", "EUR", 150_000),
        ("1,500.00", "USD", 150_000),
        ("1\u202f500,5", "EUR", 150_050),
        ("1'500.00", "CHF", 150_000),
        ("1,50,000.00", "INR", 15_000_000),
        ("1,500,000", "USD", 150_000_000),
        ("$1500", "USD", 150_000),
        ("US$ 12.5", "USD", 1250),
        ("1500,00 €", "EUR", 150_000),
        ("400.0 usd", "USD", 40_000),
        ("0,500", "USD", 50),
        ("1500.000", "USD", 150_000),
        ("20,000", "USD", 2_000_000),
        ("$20,000.00", "USD", 2_000_000),
        ("USD 20,000", "USD", 2_000_000),
        ("\u200e$20,000\u00a0", "USD", 2_000_000),
        ("€1,500", "EUR", 150_000),
        ("1,500", "JPY", 1500),
        ("１５００", "JPY", 1500),
        ("1.500", "KWD", 1500),
        (Decimal("0.07"), "USD", 7),
    ],
)
def test_reads_amounts_as_people_write_them(written, currency, minor):
    assert to_minor(written, currency) == minor


@pytest.mark.parametrize(
    ("written", "currency", "cause"),
    [
        ("-5", "USD", "negative"),
        ("(5.00)", "USD", "negative"),
        ("5.00-", "USD", "negative"),
        ("NaN", "USD", "finite"),
        (Decimal("Infinity"), "USD", "finite"),
        (Decimal("1E+400"), "USD", "largest"),
        ("1e3", "USD", "not an amount"),
        ("12,34,5", "USD", "not an amount"),
        ("1 5", "USD", "not an amount"),
        ("", "USD", "missing"),
        ("10.0001", "USD", "USD has 2 decimals"),
        ("10.5", "JPY", "JPY has no decimals"),
        ("€5", "USD", "not an amount in USD"),
        ("5 CAD", "USD", "not an amount in USD"),
        ("1,500", "KWD", "“1,500” is ambiguous"),
        ("1.500", "USD", "For thousands, write 1500"),
        ("–5", "USD", "negative"),
        ("$1.5K", "USD", "not an amount"),
        ("1.500", "EUR", "“1.500” is ambiguous"),
    ],
)
def test_refuses_with_the_cause(written, currency, cause):
    with pytest.raises(BadInput, match=cause):
        to_minor(written, currency)


@pytest.mark.parametrize(("neighbour", "minor"), [("20.50", 150_000), ("1,000,000", 150_000), ("20,50", 150)])
def test_the_rest_of_its_column_settles_an_ambiguous_amount(neighbour, minor):
    assert to_minor("1,500", "USD", mark=column_mark(["1,500", neighbour, "7"])) == minor


def test_a_column_that_disagrees_with_itself_settles_nothing():
    assert column_mark(["20.50", "20,50"]) is None


@pytest.mark.parametrize(
    ("currency", "for_machines", "for_people"),
    [("USD", "1500.00", "$1,500.00"), ("JPY", "150000", "¥150,000"), ("KWD", "150.000", "KWD150.000")],
)
def test_writes_the_currencys_own_decimals(currency, for_machines, for_people):
    assert (plain(150_000, currency), pretty(150_000, currency)) == (for_machines, for_people)


@settings(seeded, max_examples=10)
@given(st.integers(0, LARGEST))
@example(1_500)
@example(20_000)
def test_whatever_is_printed_is_read_back_in_every_currency(number):
    for currency in list_currencies():
        for minor in (number, number * 10 ** decimals(currency)):
            exact = to_decimal(minor, currency)
            printed = (
                plain(minor, currency),
                pretty(minor, currency),
                money(exact, currency),
                figure(exact, currency),
            )
            assert {to_minor(text, currency) for text in printed} == {minor}, printed


@pytest.mark.parametrize(
    ("written", "negative", "rest"),
    [
        ("'-5.00", True, "5.00"),
        ("($5.00)", True, "$5.00"),
        ("5,00- €", True, "5,00 €"),
        ("+5", False, "5"),
        ("2026-03-02", False, "2026-03-02"),
    ],
)
def test_a_sign_is_told_from_its_amount(written, negative, rest):
    assert split_sign(written) == (negative, rest)
