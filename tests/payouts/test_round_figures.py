"""A round's money beside its statements, the budget and what is published."""

from datetime import timedelta
from decimal import Decimal

import pytest

from tests.support.cast import START
from triage.payouts.models import Round
from triage.payouts.platform import bounty_import
from triage.payouts.rounds import round_figures
from triage.workflows import embargoes
from triage.workflows.change import begin
from triage.workflows.payouts import awards, terms

DAY = timedelta(days=1)


@pytest.fixture
def round_(kiln, bank):
    kiln.configure(rounds=[{"name": "R", "closes_at": START + DAY, "pool": 60_000, "late_reports": "table"}])
    return Round.objects.get()


def settle(bank, round_):
    terms.settle_round(**bank.lead, round_id=round_.pk)
    round_.refresh_from_db()


def test_results_withholds_an_embargoed_proposal_in_a_round(kiln, bank, round_):
    bank.accept(severity="low")
    embargoes.embargo(actor=kiln.lead, finding_id=bank.accept(severity="critical").pk, usernames=["lead"])
    money = kiln.api(kiln.lead).get("/api/v1/programs/kiln/results/").json()["money"]
    assert money["proposed"] == money["budgets"][0]["proposed"] == "500.00"


def test_the_rest_of_a_share_is_in_its_round(kiln, bank, round_):
    report = bank.accept(severity="low").original
    settle(bank, round_)
    with begin(kiln.program.pk, quiet=True) as change:
        bounty_import(change, report=report, total=Decimal(300), currency=None, at=None)
    assert round_figures(kiln.lead, round_).adjusted == -200_00
    bank.decide("pay")
    awards.approve(**bank.lead, award_id=bank.live()[-1].pk)
    figures = round_figures(kiln.lead, round_)
    assert (figures.awarded, figures.committed, figures.adjusted) == (500_00, 200_00, 0)
    bank.check()


def test_a_second_payment_has_a_row_of_its_own(kiln, bank, round_):
    award = bank.proposed()
    settle(bank, round_)
    awards.pay(**bank.finance, award_id=bank.pay(award).pk, reference="two", again=True)
    client, address = kiln.client(kiln.viewer), f"/p/kiln/rounds/{round_.pk}/"
    assert "Paid beyond these statements" in client.get(address).text
    assert (
        client.get(f"{address}?csv").text.splitlines()[-1] == "Paid beyond these statements,,,10000.00,USD,"
    )


def test_the_approval_page_counts_what_a_settled_round_promised(kiln, bank, round_):
    kiln.configure(budget=12_000)
    share = bank.proposed()
    settle(bank, round_)
    high, low = (bank.proposed(each, submitted_at=START + 5 * DAY) for each in ("high", "low"))

    def page(*chosen):
        return (
            kiln.client(kiln.finance).get("/p/kiln/awards/approve/", {"awards": [a.pk for a in chosen]}).text
        )

    assert "Only $2,000.00 of the budget remains, beside the $10,000.00 that settled rounds" in page(high)
    assert "That leaves $1,500.00 of the budget, beside the $10,000.00" in page(low)
    assert "That leaves $1,500.00 of the budget." in page(share, low)
