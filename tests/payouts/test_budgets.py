from datetime import UTC, date, datetime
from importlib import import_module

import pytest
import time_machine
from django.apps import apps

from tests.support.pages import confirm, form_with
from triage.common.errors import Conflict
from triage.payouts.budgets import budgets_of
from triage.payouts.dashboard import burn_of
from triage.payouts.ledger import budget_of
from triage.payouts.models import PastBudget, Terms
from triage.payouts.rules import terms_of
from triage.programs.days import Period
from triage.workflows import tasks
from triage.workflows.payouts import awards, terms

JANUARY, APRIL, JULY = (date(2031, month, 1) for month in (1, 4, 7))


def on(month, day):
    return time_machine.travel(datetime(2031, month, day, 12, tzinfo=UTC))


def past(kiln):
    rows = PastBudget.objects.within(kiln.program)
    return [(f"{row.starts:%d %b}", f"{row.ends:%d %b}", row.amount // 100) for row in rows]


@pytest.fixture
def spring(kiln, bank):
    """A budget of 20,000 from January, of which 10,000 was paid in March."""
    with on(3, 2):
        kiln.configure(budget=20_000, payouts={"budget_starts": JANUARY})
        return bank.paid()


NEW = {"budget": 70_000_00}
STEPS = {
    "both at once": ([NEW | {"budget_starts": JULY}], [("01 Jan", "30 Jun", 20_000)]),
    "the amount first": ([NEW, {"budget_starts": JULY}], [("01 Jan", "30 Jun", 20_000)]),
    "the start first": ([{"budget_starts": JULY}, NEW], [("01 Jan", "30 Jun", 20_000)]),
    "its own end": (
        [{"budget_ends": date(2031, 3, 31)}, {"budget_starts": JULY, "budget_ends": None}],
        [("01 Jan", "31 Mar", 20_000)],
    ),
    "a start corrected": ([{"budget_starts": date(2031, 2, 1)}], []),
    "taken back": ([{"budget_starts": JULY}, {"budget_starts": JANUARY}], []),
    "taken away": ([{"budget_starts": JULY}, {"budget_starts": None}], []),
    "moved earlier": ([{"budget_starts": JULY}, {"budget_starts": APRIL}], [("01 Jan", "31 Mar", 20_000)]),
}


@pytest.mark.parametrize(("steps", "kept"), STEPS.values(), ids=STEPS)
def test_a_new_period_keeps_the_old_budget_and_an_upgrade_finds_the_same(kiln, bank, spring, steps, kept):
    with on(7, 3):
        for values in steps:
            terms.set_terms(**bank.lead, **values)
    assert past(kiln) == kept

    PastBudget.objects.all().delete()
    import_module("triage.payouts.migrations.0010_past_budgets").recover(apps, None)
    assert past(kiln) == kept


@pytest.mark.postgres
def test_each_day_of_the_burn_down_has_the_budget_of_its_period(kiln, bank, spring):
    with on(7, 1):
        terms.set_terms(**bank.lead, budget_starts=JULY, **NEW)
        bank.paid("low")
        burn = burn_of(kiln.program, budget_of(kiln.program), date(2031, 6, 30), JULY)
    assert [point.paid for point in burn.points] == [10_000_00, 500_00]
    assert burn.budgets == [20_000_00, 70_000_00]
    assert [each.left for each in budgets_of(Period(kiln.program))] == [10_000_00, 69_500_00]


@pytest.mark.postgres
@pytest.mark.parametrize("returned", [False, True])
def test_a_payment_dated_before_its_approval_takes_nothing_from_what_else_is_committed(kiln, bank, returned):
    with on(3, 1):
        bank.approved("low")
    with on(3, 4):
        award = bank.approved()
        awards.pay(**bank.finance, award_id=award.pk, paid_at=datetime(2031, 3, 2, tzinfo=UTC))
        if returned:
            bank.move(award, "return")
        burn = burn_of(kiln.program, budget_of(kiln.program), date(2031, 3, 1), None)
    last = (10_500_00, 0) if returned else (500_00, 10_000_00)
    assert [point[1:] for point in burn.points] == [(500_00, 0), *[(500_00, 10_000_00)] * 2, last]


def test_a_lead_gives_imported_history_its_budgets(kiln, bank):
    def year(number, amount="5000"):
        return {"starts": f"{number}-01-01", "ends": f"{number}-12-31", "amount": amount}

    page, api, url = kiln.client(kiln.lead), kiln.api(kiln.lead), "/api/v1/programs/kiln/past-budgets/"
    assert kiln.configure(past_budgets=[year(2017, 1)]) == ["budget for 2017-01-01 to 2017-12-31: $1.00"]
    kiln.configure(past_budgets=[year(2017, 2)])
    assert kiln.configure(past_budgets=[year(2017, 2)]) == []
    for _ in range(2):
        assert page.post("/p/kiln/settings/bounties/", year(2018) | {"form": "past"}).status_code == 302
    added = api.post(url, year(2019, "7000"), "application/json").json()
    assert [each["amount"] for each in api.get(url).json()["results"]] == ["2.00", "5000.00", "7000.00"]

    refused = page.post("/p/kiln/settings/bounties/", year(2018, "6000") | {"form": "past"}).text
    assert "It overlaps the budget for 2018-01-01 to 2018-12-31." in refused
    assert 'value="6000"' in refused
    for bad in (year(2016, "0"), year(2099), year(2016) | {"ends": "2015-01-01"}):
        assert api.post(url, bad, "application/json").status_code == 400
    assert api.delete(f"{url}{added['id']}/").status_code == 204
    page.post(f"/p/kiln/settings/bounties/budgets/{PastBudget.objects.first().pk}/remove/")
    assert past(kiln) == [("01 Jan", "31 Dec", 5000)]


def ask_to_start(kiln, day):
    client, address = kiln.client(kiln.lead), "/p/kiln/settings/bounties/"
    asking = client.post(address, form_with(client.get(address), "budget_starts") | {"budget_starts": day})
    assert terms_of(kiln.program).budget_starts == JANUARY
    confirm(client, asking)
    return [str(each) for each in asking.context["consequences"]]


def test_a_start_that_frees_budget_asks_first(kiln, bank, spring):
    with on(7, 3):
        said = ask_to_start(kiln, "2031-07-01")
    assert said == ["The payments that count against the budget go from $10,000.00 to $0.00."]
    assert bank.spent() == (0, 0)


@pytest.mark.postgres
def test_a_future_start_frees_nothing_until_its_day(kiln, bank, spring):
    with on(6, 30):
        said = ask_to_start(kiln, "2031-07-01")
        assert said == ["On 2031-07-01, the budget starts afresh. Until then, nothing is freed."]
        bank.paid()
        tasks.begin_budget_periods()
        third = bank.proposed()
        with pytest.raises(Conflict, match="of the budget remains"):
            bank.approve(third)
        assert (bank.spent(), past(kiln)) == ((0, 20_000), [])
    with on(7, 1):
        for _ in range(2):
            tasks.begin_budget_periods()
        bank.approve(third)
    assert (bank.spent(), past(kiln)) == ((10_000, 0), [("01 Jan", "30 Jun", 20_000)])
    bank.check()


@pytest.mark.parametrize(("month", "began"), [(6, None), (7, JULY)])
def test_an_upgrade_puts_only_a_start_that_has_come_into_force(bank, month, began):
    Terms.objects.update(budget_starts=JULY)
    with on(month, 1):
        import_module("triage.payouts.migrations.0014_budget_began").begin(apps, None)
    assert Terms.objects.get().budget_began == began


@pytest.mark.parametrize(
    ("year", "charged", "said"),
    [(2031, 0, "counts against the budget for 2031-01-01 to"), (2030, 500, "no earlier budget covers")],
)
def test_a_backdated_payment_is_charged_to_some_budget_and_says_which(
    kiln, bank, spring, year, charged, said
):
    with on(7, 3):
        terms.set_terms(**bank.lead, budget_starts=JULY)
        award = bank.approved("low")
        awards.pay(**bank.finance, award_id=award.pk, paid_at=datetime(year, 6, 1, tzinfo=UTC))
        terms.set_terms(**bank.lead, budget_ends=date(2031, 12, 31))
        assert said in kiln.client(kiln.finance).get(f"/p/kiln/awards/{award.pk}/").text
    assert bank.spent() == (0, charged)
    bank.check()


def test_one_file_moves_the_start_and_describes_the_period_that_ends(kiln, spring):
    listed = {"starts": date(2030, 12, 1), "ends": date(2031, 6, 30), "amount": 25_000}
    with on(7, 3):
        kiln.configure(payouts={"budget_starts": JULY}, past_budgets=[listed])
    assert past(kiln) == [("01 Dec", "30 Jun", 25_000)]


def test_clearing_the_start_keeps_the_budgets_from_before_the_program(kiln, bank, spring):
    with on(7, 3):
        kiln.configure(past_budgets=[{"starts": "2020-02-01", "ends": "2020-12-31", "amount": 5}])
        for day in (JULY, None):
            terms.set_terms(**bank.lead, budget_starts=day)
    assert past(kiln) == [("01 Feb", "31 Dec", 5)]


@pytest.mark.postgres
def test_a_payment_that_comes_back_in_a_later_budget_rewrites_no_day(kiln, bank, spring):
    with on(4, 2):
        terms.set_terms(**bank.lead, budget_starts=APRIL)
        bank.paid("low")
        bank.move(spring, "return")
    with on(7, 1):
        terms.set_terms(**bank.lead, budget_starts=JULY)
        burn = burn_of(kiln.program, budget_of(kiln.program), date(2031, 3, 31), date(2031, 4, 2))
    assert [point[1:] for point in burn.points] == [(0, 10_000_00), (0, 0), (10_000_00, 500_00)]
    bank.check()
