from datetime import timedelta
from decimal import Decimal

import pytest

from tests.support.cast import API, APP, START
from tests.support.money import TABLE
from triage.common.errors import BadInput, Conflict
from triage.payouts.ledger import budget_of
from triage.payouts.rules import Rules
from triage.payouts.what_if import cost_compare
from triage.workflows import verdicts

DAY = timedelta(days=1)


@pytest.mark.postgres
def test_a_report_is_paid_by_the_table_in_force_when_it_was_submitted(kiln, bank):
    kiln.configure(bounty_versions=[{"effective_from": START + DAY, "high": 15_000}])
    amounts = [bank.proposed(submitted_at=START + days * DAY).amount for days in (-4000, 0, 1)]
    assert amounts == [10_000_00, 10_000_00, 15_000_00]
    assert bank.proposed("low", submitted_at=START + DAY).amount == 500_00


def test_a_first_version_with_a_date_covers_earlier_reports(kiln):
    kiln.configure(bounty_versions=[{"effective_from": START, "high": 7}])
    assert Rules.of(kiln.program).price("high", at=START - DAY).amount == 7_00


def test_a_changed_table_applies_from_now_on(kiln, bank):
    old = kiln.finding()
    kiln.configure(bounties={"high": 20_000})
    assert bank.live(bank.accept(old))[0].amount == 10_000_00
    assert bank.proposed(submitted_at=None).amount == 20_000_00


@pytest.mark.parametrize(
    ("score", "amount"), [(None, 5_000), (7.0, 5_000), (8.0, 7_000), (8.9, 8_800), (9.8, 8_800)]
)
def test_a_cvss_score_places_a_range(kiln, score, amount):
    kiln.configure(bounties={"high": [5_000, 8_800]})
    assert Rules.of(kiln.program).price("high", at=START, score=score).amount == amount * 100


def test_an_award_explains_its_range_and_campaign(kiln):
    campaign = {"starts_at": START, "ends_at": START + DAY}
    kiln.configure(
        bounties={"high": 1, "assets": {API: {"high": [5_000, 8_800]}}},
        campaigns=[
            {"name": "API week", "multiplier": Decimal("1.5"), "asset": API, **campaign},
            {"name": "App week", "multiplier": 3, "asset": APP, **campaign},
            {"name": "Launch", "multiplier": Decimal("1.25"), **campaign},
        ],
    )
    finding = kiln.finding(asset=API)
    vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"
    verdicts.decide(actor=kiln.lead, finding_id=finding.pk, state="accepted", cvss_vector=vector)
    assert finding.original.awards.get().explanation == (
        "High on this asset pays $5,000.00 to $8,800.00 by the bounty table. "
        "CVSS 7.5 on the scale 7.0 to 8.9 "
        "gives $6,000.00. Campaign “API week”: × 1.5 = $9,000.00. The original takes all."
    )


@pytest.mark.postgres
def test_configuring_twice_changes_nothing(kiln):
    keys = {
        "budget": 5_000,
        "duplicate_policy": "window",
        "payouts": {"thanks": "1.500,00", "platform_channels": ["bugcrowd"], "budget_starts": START.date()},
        "bounties": TABLE,
        "bounty_versions": [{"effective_from": START.date(), "low": [1, 2]}],
        "campaigns": [{"name": "Launch", "starts_at": START, "ends_at": START + DAY, "multiplier": 2}],
        "rounds": [{"name": "One", "closes_at": START.replace(tzinfo=None), "pool": 100}],
    }
    assert "payouts: thanks $0.00 → $1,500.00" in kiln.configure(**keys)
    assert kiln.configure(**keys) == []


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"budget": Decimal("NaN")}, "budget: “NaN” is not a finite"),
        ({"bounties": {"low": Decimal("0.001")}}, "bounties.low: “0.001” is too precise"),
        ({"bounties": {"low": [9, 1]}}, "bounties.low: give the lower amount first"),
        ({"bounties": {"assets": {"nope": {"low": 1}}}}, "bounties.assets: The program has no asset"),
        ({"payouts": {"thanks": "5 EUR"}}, "payouts.thanks: “5 EUR” is not an amount in USD"),
        ({"payouts": {"wise_columns": ["nam"]}}, "payouts.wise_columns: Wise has no column “nam”"),
        ({"rounds": [{"name": "A", "pool": 1}, {"name": "B", "pool": 1}]}, r"rounds\[2\]: .* overlap"),
        ({"duplicate_policy": "sherlock"}, "duplicate_policy: .* add a round, or set a budget"),
    ],
)
def test_a_mistake_names_its_key(kiln, keys, cause):
    with pytest.raises(BadInput, match=cause):
        kiln.configure(**keys)


@pytest.mark.postgres
def test_a_new_currency_keeps_face_values_until_awards_exist(kiln, bank):
    kiln.configure(currency="JPY")
    assert (budget_of(kiln.program).total, bank.proposed().amount) == (1_000_000, 10_000)
    with pytest.raises(Conflict, match=r"currency: .* has awards in JPY"):
        kiln.configure(currency="EUR")


@pytest.mark.postgres
def test_a_currency_that_cannot_hold_an_amount_is_refused(kiln, bank):
    kiln.configure(payouts={"thanks": "0.50"})
    with pytest.raises(Conflict, match="does not fit JPY"):
        kiln.configure(currency="JPY")


def test_a_lead_sees_what_other_terms_would_have_cost(kiln, bank):
    shared = bank.paid().report.finding
    kiln.copy(shared, confirm=True)
    bank.accept(severity="medium")

    def other(policy, rates=None):
        comparison = cost_compare(kiln.lead, kiln.program, policy=policy, rates=rates)
        assert (comparison.now.total, comparison.now.reporters) == (12_500_00, 2)
        return comparison.other.total, comparison.other.reporters

    assert other({"thanks": 100_00}) == (12_600_00, 3)
    assert other({"duplicate_policy": "sherlock"}) == (1_000_000_00, 3)
    assert other({}, {(None, "high"): (1_00, 1_00)}) == (1_00, 1)
    assert len(bank.live()) == 2


def test_a_minimum_payout_is_set_in_the_program_file(kiln):
    kiln.configure(payouts={"minimum_payout": "20.50"})
    assert Rules.of(kiln.program).terms.minimum_payout == 20_50
