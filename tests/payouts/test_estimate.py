"""The forecast's arithmetic. Bounties are small numbers, so that each outcome can be worked out by hand."""

import itertools
import random

import pytest

from triage.payouts.estimate import OpenStack, Range, Repeats, Verdict, estimate, typical_claim

TABLE = (0, 5, 25, 100, 500)
FLAT = (100,) * 5
_people = itertools.count()


def people(count):
    return {next(_people) for _ in range(count)}


def decided(count, severity="", *, reporters=1, claimed="high", by=None):
    return [Verdict(by or people(reporters), claimed, severity) for _ in range(count)]


def waiting(count, *, reporters=1, claimed="high", bounties=TABLE, by=None, **rest):
    return [OpenStack(by or people(reporters), claimed, bounties, **rest) for _ in range(count)]


def test_with_nothing_undecided_nothing_is_added():
    found = estimate([], [], {})
    assert (found.cost, found.bugs, found.rows) == (Range(0, 0, 0), Range(0, 0, 0), [])


def test_nine_verdicts_are_too_few():
    assert estimate(decided(9, "high"), waiting(5), {}).cost is None
    assert estimate(decided(9, "high"), waiting(5), {}).bugs is None
    assert estimate(decided(10, "high"), waiting(5), {}).cost is not None


@pytest.mark.parametrize("stacks", [waiting(5, bounties=(0,) * 5), waiting(5, round_id=7)])
def test_stacks_that_can_earn_nothing_need_no_verdicts(stacks):
    found = estimate([], stacks, {7: 0})
    assert (found.cost, found.bugs) == (Range(0, 0, 0), None)


def test_a_quarter_accepted_so_far_makes_a_quarter_of_what_waits():
    found = estimate(decided(100, "high") + decided(300), waiting(200, bounties=FLAT), {})
    assert found.bugs.middle == pytest.approx(50, abs=3)
    # The drift is 0.7 in log-odds: 1.645 times that either way from 1:3 gives 10% and 51%.
    assert (found.bugs.low, found.bugs.high) == (pytest.approx(19, abs=4), pytest.approx(103, abs=8))
    assert found.cost == tuple(100 * bugs for bugs in found.bugs)
    [row] = found.rows
    assert row[:4] == ("1 reporter", 200, 400, 100)
    assert row.cost == pytest.approx(100 * row.bugs, abs=5)


def test_one_stack_costs_nothing_or_one_bounty():
    cost = estimate(decided(50, "high") + decided(50), waiting(1), {}).cost
    assert (cost.low, cost.high) == (0, 100)


def test_a_claim_is_priced_as_such_claims_were_rated():
    found = estimate(decided(200, "medium", claimed="critical"), waiting(10, claimed="critical"), {})
    assert found.cost.middle == 10 * 25


def test_claims_that_are_always_rejected_add_next_to_nothing():
    verdicts = decided(100, claimed="critical") + decided(100, "low", claimed="low")
    assert estimate(verdicts, waiting(10, claimed="critical"), {}).bugs.middle == 0
    assert estimate(verdicts, waiting(10, claimed="low"), {}).bugs.middle == 10


def test_large_stacks_decided_first_do_not_vouch_for_lone_reports():
    found = estimate(decided(15, "high", reporters=20), waiting(100) + waiting(10, reporters=20), {})
    lone, large = found.rows
    assert (lone.verdicts, large.verdicts) == (0, 15)
    assert lone.bugs / lone.stacks < 0.3 < 0.7 < large.bugs / large.stacks
    assert found.bugs.high > 4 * found.bugs.low


def test_good_reporters_decided_first_do_not_vouch_for_poor_ones():
    good, poor = {"finch"}, {"wren"}
    verdicts = decided(30, "high", by=good) + decided(10, by=poor)
    assert estimate(verdicts, waiting(20, by=poor), {}).bugs.middle <= 3
    assert estimate(verdicts, waiting(20, by=good), {}).bugs.middle >= 18


def test_in_a_flood_a_valid_lone_report_is_often_part_of_another_bug():
    lone = decided(100, "high")
    assert estimate(lone, waiting(20), {}).bugs.middle == 20
    # The mean of the sizes' logarithms is 100 ln(8) / 220 = 0.945, and 20 exp(-1.5 * 0.945) = 4.8.
    assert estimate(lone + decided(100, "high", reporters=8), waiting(20), {}).bugs.middle == 5


@pytest.mark.parametrize(("repeats", "cost"), [(Repeats.PAID, 6), (Repeats.UNPAID, 0)])
def test_a_repeat_earns_only_thanks_and_only_of_a_paid_bug(repeats, cost):
    found = estimate(decided(50, "high"), waiting(1, reporters=3, repeats=repeats, thanks=6), {})
    assert (found.cost.low, found.cost.middle, found.bugs.middle) == (cost, cost, 0)
    assert found.rows[0].label == "Seems a repeat"


def test_the_original_of_a_new_bug_gets_the_bounty_and_the_others_thanks():
    assert estimate(decided(200, "high"), waiting(1, reporters=3, thanks=6), {}).cost.middle == 100 + 2 * 2


def test_each_pool_caps_its_own_stacks():
    stacks = waiting(10, round_id=1) + waiting(10, round_id=2) + waiting(2)
    assert estimate(decided(300, "high"), stacks, {1: 250, 2: 30}).cost.middle == 250 + 30 + 200


def test_a_sample_stands_for_the_whole():
    verdicts = decided(20, "high") + decided(20)
    assert estimate(verdicts, waiting(10), {}, scale=30) == estimate(verdicts, waiting(300), {})


def test_the_order_of_the_facts_changes_nothing():
    verdicts = decided(8, "high", reporters=4) + decided(9) + decided(3, "low", claimed="")
    stacks = waiting(9) + waiting(4, reporters=2, claimed="") + waiting(3, reporters=7, claimed="none")
    before = estimate(verdicts, stacks, {})
    random.Random(1).shuffle(verdicts)
    assert estimate(verdicts, stacks[::-1], {}) == before


@pytest.mark.parametrize(
    ("claims", "typical"),
    [(["critical", "low", "medium"], "medium"), (["high", "low"], "low"), (["", "high"], "high"), ([""], "")],
)
def test_a_stack_claims_the_middle_of_its_claims(claims, typical):
    assert typical_claim(claims) == typical
