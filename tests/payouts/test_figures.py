from datetime import UTC, date, datetime

import pytest
import time_machine
from django.utils import timezone

from triage.payouts.figures import KEYS, Figures, Sums, added
from triage.payouts.movement import payee_of
from triage.payouts.yearly import yearly_totals
from triage.programs.days import Period
from triage.workflows import embargoes, reporters, verdicts
from triage.workflows.payouts import payees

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


def test_an_award_that_was_paid_back_is_not_listed_as_paid(kiln, bank):
    whole, part = bank.paid(), bank.paid()
    verdicts.reject(actor=kiln.lead, finding_id=whole.report.finding_id, state="informative")
    bank.decide("recovered")
    bank.accept(part.report.finding, "medium")
    bank.decide("recovered")
    client = kiln.client(kiln.finance)

    paid, back = (client.get("/p/kiln/awards/", {"stage": stage}) for stage in ("paid", "paid_back"))

    assert [row.id for row in paid.context["rows"]] == [part.pk]
    assert "$2,500.00 in all. That leaves out $7,500.00 that was paid back." in paid.text
    assert [row.net for row in back.context["rows"]] == [2_500_00, 0]
    assert ">Paid back</span>" in client.get(f"/p/kiln/awards/{whole.pk}/").text
    yearly = kiln.api(kiln.finance).get("/api/v1/programs/kiln/spending/yearly/").json()
    assert ([row["total"] for row in yearly["results"]], yearly["paid_back"]) == (["2500.00"], "17500.00")


def test_a_list_that_asks_about_a_finding_has_no_remainder(kiln, bank):
    secret = bank.paid("critical", reporter="finch")
    embargoes.embargo(actor=kiln.lead, finding_id=secret.report.finding_id, usernames=["lead"])
    client = kiln.client(kiln.viewer)
    assert "$50,000.00 is under embargo and not listed" in client.get("/p/kiln/awards/").text
    for query in (
        "severity=critical",
        "q=finch",
        f"q={secret}",
        f"reporter={secret.reporter_id}",
        "kind=bounty",
    ):
        assert "50,000" not in client.get(f"/p/kiln/awards/?{query}").text


def yearly(kiln, user):
    rows, _ = yearly_totals(user, kiln.program, timezone.now().year)
    return [(row.payee and row.payee.name, sorted(row.people.values()), row.total // 100) for row in rows]


@pytest.mark.parametrize(
    ("payees", "rows"),
    [
        ({"finch": "Ada"}, [("Ada", ["finch"], 12_500)]),
        ({"wren": "Ada"}, [("Ada", ["finch"], 12_500)]),
        ({"finch": "Ada", "wren": "Ada Ltd"}, [("Ada", ["finch"], 10_000), ("Ada Ltd", ["wren"], 2_500)]),
    ],
)
def test_yearly_totals_follow_linked_identities(kiln, bank, payees, rows):
    paid = {"finch": bank.paid(reporter="finch"), "wren": bank.paid("medium", reporter="wren")}
    for handle, name in payees.items():
        bank.payee(paid[handle], name=name)
    reporters.link(
        actor=kiln.lead,
        reporter_id=paid["finch"].reporter_id,
        other_id=paid["wren"].reporter_id,
        reason="Same.",
    )
    assert yearly(kiln, kiln.finance) == rows
    assert yearly(kiln, kiln.lead) == [(None, ["finch"], 12_500)]


@pytest.mark.postgres
def test_only_finance_is_told_what_is_proposed_under_an_embargo(kiln, bank):
    embargoes.embargo(actor=kiln.lead, finding_id=bank.accept(severity="critical").pk, usernames=["lead"])
    for path in ("/p/kiln/awards/", "/p/kiln/dashboard/", "/p/kiln/results/"):
        assert "50,000" not in kiln.client(kiln.viewer).get(path).text
    assert "50,000" not in kiln.client(kiln.lead).get("/p/kiln/results/").text
    assert Figures(Period(kiln.program), kiln.finance).sealed().proposed == 50_000_00


@pytest.mark.postgres
def test_yearly_totals_name_the_payee_that_the_money_went_to(kiln, bank):
    ada = payee_of(bank.payee(bank.paid(reporter="finch"), name="Ada").reporter_id)
    shared = bank.approved("medium", reporter="wren")
    payees.share_payee(**bank.finance, reporter_id=shared.reporter_id, payee_id=ada.pk)
    payees.release_payee(**bank.lead, reporter_id=shared.reporter_id)
    bank.pay(shared)
    assert yearly(kiln, kiln.finance) == [("Ada", ["finch", "wren"], 12_500)]

    payees.unshare_payee(**bank.finance, reporter_id=shared.reporter_id)
    bank.payee(shared, name="Bo")
    payees.release_payee(**bank.lead, reporter_id=shared.reporter_id)
    bank.paid("low", reporter="wren")
    assert yearly(kiln, kiln.finance) == [("Ada", ["finch", "wren"], 12_500), ("Bo", ["wren"], 500)]
