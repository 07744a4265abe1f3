from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps

from tests.support.cast import START
from triage.common.errors import Conflict
from triage.findings.models import Message
from triage.payouts.listing import statements_of
from triage.payouts.models import Round
from triage.workflows import duplicates, messages, verdicts
from triage.workflows.payouts import awards, terms

DAY = timedelta(days=1)
CLOSE = START + 7 * DAY


def contest(kiln, policy="sherlock", *more, **keys):
    first = {"name": "March", "opens_at": START, "closes_at": CLOSE, "pool": 10_000} | keys
    kiln.configure(duplicate_policy=policy, rounds=[first, *more])
    return Round.objects.get(name="March")


def shared(kiln, bank, reporters):
    finding = kiln.finding()
    for _ in range(reporters - 1):
        kiln.copy(finding, confirm=True)
    return bank.accept(finding)


def amounts(bank):
    return [amount for _, amount, _ in bank.owed()]


@pytest.mark.postgres
def test_sherlock_amounts_are_provisional_then_frozen(kiln, bank):
    round_ = contest(kiln)
    high = shared(kiln, bank, 3)
    bank.accept(severity="medium", reporter="solo")
    assert amounts(bank) == [2_673.27, 2_673.27, 2_673.26, 1_980.20]
    with pytest.raises(Conflict, match="provisional"):
        bank.approve(bank.live()[0])

    for _ in range(2):
        terms.settle_round(**bank.lead, round_id=round_.pk)
    bank.accept(high, "medium")
    kiln.copy(high, confirm=True)
    bank.accept()
    assert amounts(bank) == [2_673.27, 2_673.27, 2_673.26, 1_980.20]
    for award in bank.live():
        bank.pay(award)
    assert bank.spent() == (0, 10_000)

    round_.refresh_from_db()
    solo = statements_of(kiln.viewer, round_)[-1]
    assert (solo.handle, solo.total) == ("solo", 1_980_20)
    told = Message.objects.get(report=solo.lines[0].report_id, body__contains="is settled")
    assert "$10,000.00 × 1 ÷ 5.05 = $1,980.20" in told.body
    with pytest.raises(Conflict, match="is settled"):
        contest(kiln, pool=20_000)


def test_code4rena_follows_the_chosen_write_up(kiln, bank):
    contest(kiln, "code4rena", pool=2_640)
    finding = shared(kiln, bank, 3)
    assert amounts(bank) == [1_040, 800, 800]
    awards.credit(actor=kiln.reviewer, report_id=finding.reports.latest("pk").pk, chosen=True)
    assert amounts(bank) == [800, 800, 1_040]


def test_a_rejection_gives_its_share_back_to_the_others(kiln, bank):
    contest(kiln)
    bank.accept()
    verdicts.reject(actor=kiln.lead, finding_id=bank.accept().pk, state="informative")
    assert amounts(bank) == [10_000]


def test_a_pool_policy_with_no_round_divides_the_budget(kiln, bank):
    assert "round Main: added, with a pool of $1,000,000.00" in kiln.configure(duplicate_policy="sherlock")
    bank.accept()
    assert amounts(bank) == [1_000_000]


def test_the_round_made_from_the_budget_gives_way(kiln, bank):
    award = bank.proposed()
    assert "becomes that of a round called “Main”" in " ".join(kiln.configure(duplicate_policy="sherlock"))
    kiln.configure(duplicate_policy="first")
    assert (Round.objects.count(), amounts(bank)) == (0, [10_000])

    kiln.configure(duplicate_policy="sherlock")
    contest(kiln, pool=700)
    kiln.configure(duplicate_policy="first")
    assert [each.name for each in Round.objects.all()] == ["March"]
    assert (bank.live(), amounts(bank)) == ([award], [700])


def test_a_main_round_that_the_file_names_is_the_leads_own(kiln, bank):
    kiln.configure(duplicate_policy="sherlock")
    kiln.configure(duplicate_policy="first", rounds=[{"name": "Main"}])
    assert Round.objects.get().pool == 1_000_000_00


@pytest.mark.parametrize(("policy", "closes", "marked"), [
    ("sherlock", None, True), ("sherlock", CLOSE, False), ("first", None, False)
])  # fmt: skip
def test_an_upgrade_marks_only_a_main_round_made_from_the_budget(kiln, policy, closes, marked):
    kiln.configure(duplicate_policy=policy, rounds=[{"name": "Main", "pool": 5, "closes_at": closes}])
    import_module("triage.payouts.migrations.0009_stand_in_round").mark(apps, None)
    assert Round.objects.get().stand_in == marked


@pytest.mark.postgres
def test_no_round_promises_more_than_the_budget_has_left(kiln, bank):
    april = {"name": "April", "opens_at": CLOSE, "closes_at": CLOSE + DAY, "pool": 6_000}
    march = contest(kiln, "sherlock", april)
    assert "The budget is $1,000.00 short" in kiln.configure(budget=15_000)[-1]
    bank.accept()
    bank.accept(submitted_at=CLOSE)
    terms.settle_round(**bank.lead, round_id=march.pk)

    april = Round.objects.get(name="April")
    with pytest.raises(Conflict, match=r"have promised \$10,000.00. Raise the budget by \$1,000.00"):
        terms.settle_round(**bank.lead, round_id=april.pk)
    bank.approve(bank.live()[0])
    page = kiln.client(kiln.lead).get(f"/p/kiln/rounds/{april.pk}/").text
    assert ("Raise the budget by $1,000.00" in page, "Settle the round" in page) == (True, False)
    kiln.configure(budget=16_000)
    terms.settle_round(**bank.lead, round_id=april.pk)
    assert bank.approve(bank.live()[1]).amount == 6_000_00


def test_what_a_settled_round_promised_is_kept_from_other_approvals(kiln, bank):
    round_ = contest(kiln, "first", pool=10_000, late_reports="table")
    kiln.configure(budget=10_600)
    share = bank.proposed()
    terms.settle_round(**bank.lead, round_id=round_.pk)
    bank.approved("low", submitted_at=CLOSE + DAY)
    with pytest.raises(Conflict, match=r"only \$100.00 of the budget remains beside the \$10,000.00"):
        bank.approved("low", submitted_at=CLOSE + DAY)
    assert bank.approve(share).state == "approved"


def test_a_cap_above_the_budget_settles_if_the_awards_fit(kiln, bank):
    round_ = contest(kiln, "first", pool=2_000_000)
    award = bank.proposed()
    assert "only a cap" in kiln.client(kiln.viewer).get(f"/p/kiln/rounds/{round_.pk}/").text
    terms.settle_round(**bank.lead, round_id=round_.pk)
    assert bank.approve(award).amount == 10_000_00


def test_a_settled_round_can_let_the_table_pay_for_what_came_after(kiln, bank):
    round_ = contest(kiln, "first", pool=100, late_reports="accept")
    bank.accept(submitted_at=CLOSE)
    terms.settle_round(**bank.lead, round_id=round_.pk)
    bank.accept(submitted_at=CLOSE + DAY)
    assert "after 2026-03-09 09:00 UTC earn nothing" in kiln.client(kiln.lead).get("/p/kiln/rounds/").text
    terms.change_round(**bank.lead, round_id=round_.pk, late_reports="table")
    assert amounts(bank) == [100, 10_000]
    bank.check()


def test_table_amounts_shrink_to_fit_a_rounds_pool(kiln, bank):
    contest(kiln, "first")
    bank.accept(severity="medium")
    assert amounts(bank) == [2_500]
    bank.accept()
    assert amounts(bank) == [2_000, 8_000]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("exclude", [10_000]), ("next", [10_000, 300]), ("accept", [2_368.42, 2_368.42, 5_263.16])],
)
def test_late_reports(kiln, bank, rule, expected):
    contest(kiln, "sherlock", {"name": "April", "opens_at": CLOSE + 9 * DAY, "pool": 300}, late_reports=rule)
    kiln.copy(bank.accept(), confirm=True, submitted_at=CLOSE)
    bank.accept(submitted_at=CLOSE)
    assert amounts(bank) == expected


@pytest.mark.postgres
def test_settling_waits_for_the_clock_findings_links_and_appeals(kiln, bank):
    round_ = contest(kiln, appeal_hours=48)
    accepted, undecided = bank.accept(), kiln.finding()
    link = kiln.copy(accepted)
    messages.open_appeal(actor=kiln.lead, report_id=accepted.original_id)
    kiln.finding(submitted_at=CLOSE + DAY)
    with time_machine.travel(CLOSE + DAY), pytest.raises(Conflict) as refusal:
        terms.settle_round(**bank.lead, round_id=round_.pk)
    assert str(refusal.value).endswith(
        "Its appeal window is still open. Undecided findings: 1. Unchecked links: 1. Open appeals: 1."
    )
    listed = kiln.api(kiln.lead).get(f"/api/v1/programs/kiln/rounds/{round_.pk}/settle/").json()
    assert [listed[name] for name in ("findings", "links", "appeals")] == [
        [undecided.pk],
        [link.pk],
        [accepted.original_id],
    ]


def test_merging_settled_findings_keeps_every_frozen_amount(kiln, bank):
    round_ = contest(kiln)
    first, second = bank.accept(reporter="finch"), bank.accept(reporter="finch")
    terms.settle_round(**bank.lead, round_id=round_.pk, tell=False)
    bank.pay(bank.live()[0])
    duplicates.merge(actor=kiln.lead, finding_id=second.pk, into_id=first.pk)
    assert (bank.owed(), bank.differences()) == ([("finch", 5_000, "paid"), ("finch", 5_000, "proposed")], [])


def test_removing_a_round_goes_back_to_the_table(kiln, bank):
    round_ = contest(kiln, "first", pool=100)
    bank.accept()
    terms.remove_round(**bank.lead, round_id=round_.pk)
    assert bank.approve(bank.live()[0]).amount == 10_000_00


@pytest.mark.parametrize(("rule", "expected"), [("exclude", []), ("table", [500])])
def test_a_program_can_go_on_by_its_table_after_a_round(kiln, bank, rule, expected):
    contest(kiln, "first", late_reports=rule)
    late = bank.accept(severity="low", submitted_at=CLOSE)
    assert amounts(bank) == expected
    awards.price(actor=kiln.lead, finding_id=late.pk, amount="75", reason="A minute late")
    assert bank.approve(bank.live()[0]).amount == 75_00


def test_a_cancelled_frozen_amount_is_not_added_to_the_reporters_other_award(kiln, bank):
    round_ = contest(kiln)
    first, second = bank.accept(reporter="finch"), bank.accept(reporter="finch")
    terms.settle_round(**bank.lead, round_id=round_.pk, tell=False)
    duplicates.merge(actor=kiln.lead, finding_id=second.pk, into_id=first.pk)
    cancelled = bank.live()[1]
    bank.move(cancelled, "cancel")
    bank.check()
    bank.accept(first, "critical")
    assert amounts(bank) == [5_000]
    bank.move(cancelled, "reopen")
    assert amounts(bank) == [5_000, 5_000]


@pytest.mark.postgres
def test_a_cancelled_share_is_neither_announced_nor_on_a_statement(kiln, bank):
    round_ = contest(kiln)
    cancelled, kept = bank.proposed(reporter="finch"), bank.proposed(reporter="wren")
    bank.move(cancelled, "cancel")
    terms.settle_round(**bank.lead, round_id=round_.pk)
    round_.refresh_from_db()
    assert [told.report_id for told in Message.objects.filter(body__contains="is settled")] == [
        kept.report_id
    ]
    assert [each.handle for each in statements_of(kiln.viewer, round_)] == ["wren"]
    assert bank.owed() == [("wren", 5_000, "proposed")]
    bank.move(cancelled, "reopen")
    assert [each.total for each in statements_of(kiln.viewer, round_)] == [5_000_00, 5_000_00]
