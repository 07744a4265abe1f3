"""Taking back the decision on a difference."""

import pytest

from triage.common.errors import BadInput, Conflict
from triage.workflows.payouts import awards


def decided(bank, severity, outcome):
    award = bank.paid()
    bank.accept(award.report.finding, severity)
    bank.decide(outcome)
    return award.differences.get()


def reopen(bank, difference, reason="A slip."):
    awards.reopen_difference(**bank.finance, difference_id=difference.pk, reason=reason)
    difference.refresh_from_db()


def test_what_was_written_off_can_still_be_paid(kiln, bank):
    difference = decided(bank, "critical", "keep")
    with pytest.raises(BadInput, match="reason"):
        reopen(bank, difference, " ")
    api, url = kiln.api(kiln.finance), f"/api/v1/programs/kiln/differences/{difference.pk}/reopen/"
    assert [api.post(url, {"reason": "A slip."}).json()["state"] for _ in range(2)] == ["open", "open"]
    bank.decide("pay")
    assert [row[1:] for row in bank.owed()] == [(10_000, "paid"), (40_000, "proposed")]
    with pytest.raises(Conflict, match="Cancel that award"):
        reopen(bank, difference)


def test_money_that_never_came_back_is_counted_as_paid_again(kiln, bank):
    difference = decided(bank, "medium", "recovered")
    assert bank.spent() == (0, 2_500)
    for _ in range(2):
        reopen(bank, difference)
        assert (bank.spent(), bank.differences()) == ((0, 10_000), [(2_500, 10_000)])
    last = difference.award.entries.latest("number")
    assert (last.verb, last.source, last.target, last.amount) == (
        "recovery undone",
        "remaining",
        "paid",
        750_000,
    )
    bank.decide("recovered")
    assert bank.spent() == (0, 2_500)


@pytest.mark.parametrize(
    ("outcome", "then", "open_"),
    [
        ("keep", "high", []),
        ("keep", "low", [(500, 10_000)]),
        ("recovered", "high", []),
        ("recovered", "low", [(500, 10_000)]),
    ],
)
def test_a_decision_that_was_overtaken_gives_way_to_the_present_amounts(kiln, bank, outcome, then, open_):
    difference = decided(bank, "medium", outcome)
    bank.accept(difference.award.report.finding, then)
    reopen(bank, difference)
    assert (difference.state, bank.differences(), bank.spent()) == ("lapsed", open_, (0, 10_000))
