from datetime import timedelta
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cast import START
from triage.payouts import splits
from triage.payouts.splits import Claim, apportion

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TABLE = {"none": 0, "low": 500, "medium": 2_500, "high": 10_000, "critical": 50_000}


def claims(*judgements):
    return [Claim(n, START + timedelta(hours=n), **judged) for n, judged in enumerate(judgements)]


def values(parts):
    return [part.value for part in parts]


some_claims = st.lists(
    st.fixed_dictionaries(
        {
            "credit": st.sampled_from([100, 75, 50, 25]),
            "chosen": st.booleans(),
            "raised_from": st.sampled_from(["", *TABLE]),
        }
    ),
    min_size=1,
    max_size=30,
).map(lambda judgements: claims(*judgements))


def test_sherlocks_worked_example():
    parts = splits.sherlock(claims({}, {}, {}), severity="high") + splits.sherlock(
        claims({}), severity="medium"
    )
    assert apportion(10_000_00, values(parts)) == [2_673_27, 2_673_27, 2_673_26, 1_980_20]
    assert parts[0].words == "High with 3 reporters: 5 × 0.9^2 ÷ 3 = 1.35 points."


@pytest.mark.parametrize(
    ("judgements", "amounts"),
    [
        (({}, {}, {}), [1_040, 800, 800]),
        (({}, {"chosen": True}, {}), [800, 1_040, 800]),
        (({"credit": 25}, {}, {"credit": 25}), [367, 1_907, 366]),
    ],
)
def test_code4renas_worked_example(judgements, amounts):
    assert apportion(2_640, values(splits.code4rena(claims(*judgements), severity="high"))) == amounts


def test_partial_credit_shares_a_findings_pie_without_shrinking_it():
    pie = sum(values(splits.code4rena(claims({}, {"credit": 50}), severity="medium")))
    assert pie == 3 * Fraction(85, 100) / 2 * Fraction(23, 10)


def test_the_window_includes_its_last_moment():
    assert values(splits.window(claims({}, {}, {}, {}), bounty=100, hours=2, show=str)) == [34, 33, 33]


def test_top_ups_climb_the_table():
    judged = claims({}, {"raised_from": "low"}, {"raised_from": "high"}, {})
    parts = splits.first(judged, severity="critical", bounty=50_000, show=str, thanks=50, bounty_at=TABLE.get)
    assert values(parts) == [500, 9_500, 40_000, 50]


@SEEDED
@given(st.integers(0, 10**14), st.lists(st.fractions(Fraction(1, 100), 100, max_denominator=999), min_size=1))
def test_shares_sum_to_the_total_and_none_is_a_unit_off(total, weights):
    shares = apportion(total, weights)
    assert sum(shares) == total
    assert all(abs(share - total * w / sum(weights)) < 1 for share, w in zip(shares, weights, strict=True))


@SEEDED
@given(some_claims, st.sampled_from(list(TABLE)), st.integers(0, 10**9), st.integers(0, 40))
def test_table_policies_hand_out_exactly_the_bounty(judged, severity, bounty, hours):
    first = splits.first(judged, severity=severity, bounty=bounty, show=str, bounty_at=TABLE.get)
    for parts in (first, splits.window(judged, bounty=bounty, hours=hours, show=str)):
        assert sum(values(parts)) == bounty
        assert min(values(parts)) >= 0
