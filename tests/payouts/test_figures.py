from datetime import UTC, date, datetime

import pytest
import time_machine

from triage.payouts.figures import KEYS, Figures, Sums, added
from triage.programs.days import Period
from triage.workflows import embargoes, verdicts

MARCH, APRIL = (date(2026, 3, 1), date(2026, 3, 31)), (date(2026, 4, 1), date(2026, 4, 30))


def on(month, day, hour=12):
    return time_machine.travel(datetime(2026, month, day, hour, tzinfo=UTC))


def total(kiln, days=(None, None)):
    return Figures(Period(kiln.program, *days)).total()


@pytest.mark.postgres
def test_the_rows_of_any_grouping_and_what_is_sealed_add_up_to_the_total(kiln, bank):
    bank.paid("low", reporter="wren")
    bank.approved("medium", reporter="wren")
    bank.proposed("high")
    bank.move(bank.approved("high"), "cancel")
    secret = bank.paid("critical").report.finding_id
    embargoes.embargo(actor=kiln.lead, finding_id=secret, usernames=["lead"])
    figures = Figures(Period(kiln.program), kiln.viewer)

    assert figures.total() == Sums(10_000_00, 2_500_00, 50_500_00, 0, 1, 1, 2)
    assert figures.sealed() == Sums(paid=50_000_00, paid_awards=1)
    for key in (*KEYS, "day", "month"):
        assert added(figures.by(key).values()) + figures.sealed() == figures.total(), key
    assert {key: sums.awarded for key, sums in figures.by("severity", "kind").items()} == {
        ("low", "bounty"): 500_00,
        ("medium", "bounty"): 2_500_00,
        ("high", "bounty"): 10_000_00,
    }
    critical = figures.about(report__finding__severity="critical")
    assert not critical.total()
    assert not critical.sealed()
    assert not Figures(Period(kiln.program), kiln.lead).sealed()


@pytest.mark.postgres
def test_a_returned_payment_counts_when_it_is_paid_again(kiln, bank):
    kiln.configure(timezone="Asia/Tokyo")
    with on(2, 28, hour=16):
        award = bank.approved()
    with on(3, 30):
        bank.pay(award)
    with on(4, 2):
        bank.move(award, "return")
        assert total(kiln, MARCH) == Sums(committed=10_000_00, committed_awards=1)
        assert list(Figures(Period(kiln.program)).by("month")) == [date(2026, 3, 1)]
        bank.move(award, "retry")
        bank.pay(award)
    assert not total(kiln, MARCH)
    assert total(kiln, APRIL) == total(kiln) == Sums(paid=10_000_00, paid_awards=1)


def test_money_paid_back_comes_off_the_payment_that_it_corrects(kiln, bank):
    with on(3, 30):
        finding = bank.paid().report.finding
    with on(4, 2):
        bank.accept(finding, "medium")
        bank.decide("recovered")
        assert total(kiln, MARCH) == Sums(paid=2_500_00, paid_back=7_500_00, paid_awards=1)
        verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="informative")
        bank.decide("recovered")
    assert total(kiln, MARCH) == Sums(paid_back=10_000_00)
    assert not total(kiln, APRIL)
