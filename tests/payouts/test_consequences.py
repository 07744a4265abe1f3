"""A change of terms says what it does to the money, in pages before it is saved."""

from datetime import timedelta

import pytest

from tests.support.cast import START
from tests.support.pages import confirm, form_with, forms_in
from triage.common.errors import BadInput, Conflict
from triage.findings.models import Event, Message
from triage.payouts.models import BountyTable, Campaign, Round
from triage.workflows.payouts import terms

DAY = timedelta(days=1)
ROOT, API = "/p/kiln", "/api/v1/programs/kiln"
SETTINGS = f"{ROOT}/settings/bounties/"
DOUBLE = {"name": "Spring", "starts_at": START - DAY, "ends_at": START + DAY, "multiplier": 2}
ONE_DAY = {"name": "Day one", "pool": "50000", "closes_at": "2026-03-03T09:00"}


@pytest.fixture
def lead(kiln, bank):
    return kiln.client(kiln.lead)


def send(client, address, having, **typed):
    """The form that has the field `having`, as a browser sends it."""
    return client.post(address, form_with(client.get(address), having) | typed)


def said(page):
    return [str(each) for each in page.context["consequences"]]


def embargo(kiln, award):
    url = f"{API}/findings/{award.report.finding_id}/embargo/"
    answer = kiln.api(kiln.lead).post(url, {"members": ["lead"]}, "application/json")
    assert answer.status_code == 200


@pytest.mark.postgres
def test_a_correction_shows_all_that_it_does_and_waits_for_the_button(kiln, bank, lead):
    bank.approved(reporter="finch")
    bank.paid(reporter="wren")
    bank.proposed(reporter="lark")
    bank.proposed("low", reporter="tern")
    owed, events = bank.owed(), Event.objects.count()
    address = f"{SETTINGS}tables/{BountyTable.objects.get().pk}/"
    asking = send(lead, address, "None-high", **{"None-high": "1000", "None-low": ""})
    assert said(asking) == [
        "Withdraws the approval of 1 award, for $10,000.00. That leaves $1,000.00 to approve again.",
        "Cancels 1 award, for $500.00.",
        "Reprices 1 award, from $10,000.00 to $1,000.00.",
        "Raises a difference on 1 award: $10,000.00 was paid, and $1,000.00 is due.",
    ]
    assert all(handle in asking.text for handle, *_ in owed)
    back = lead.post(address, forms_in(asking)[-1][1] | {"back": ""})
    assert form_with(back, "None-high")["None-high"] == ["1000"]
    assert (bank.owed(), bank.differences(), Event.objects.count()) == (owed, [], events)

    assert confirm(lead, asking).status_code == 302
    assert [amount for _, amount, _ in bank.owed()] == [1_000, 10_000, 1_000]
    assert (bank.differences(), BountyTable.objects.count()) == ([(1_000, 10_000)], 1)
    assert "done already" in confirm(lead, asking).text
    bank.check()


@pytest.mark.postgres
def test_a_confirmation_holds_only_for_what_was_shown(kiln, bank, lead):
    bank.proposed("low")
    award = bank.proposed()
    bank.accept(severity="none")
    rates = {"None-high": "1000", "None-none": "5"}
    asking = send(lead, f"{SETTINGS}tables/{BountyTable.objects.get().pk}/", "None-high", **rates)
    bank.proposed()
    again = confirm(lead, asking)
    assert "have changed since you saw them" in again.text
    assert said(again) == ["Reprices 2 awards, from $20,000.00 to $2,000.00.", "Proposes 1 award, for $5.00."]
    assert bank.live()[1].amount == award.amount
    assert confirm(lead, again).status_code == 302


def test_a_harmless_change_is_saved_at_once(kiln, bank, lead):
    bank.approved()
    assert send(lead, SETTINGS, "None-high", **{"None-high": "1"}).status_code == 302
    assert send(lead, SETTINGS, "minimum_payout", minimum_payout="20").status_code == 302
    assert bank.spent() == (10_000, 0)


def test_a_mistyped_version_can_be_removed_or_corrected_where_it_stands(kiln, bank, lead):
    kiln.configure(bounties={"high": 100})
    typo = BountyTable.objects.last()
    bank.proposed(submitted_at=None)
    address = f"{SETTINGS}tables/{typo.pk}/"
    confirm(lead, send(lead, address, "None-high", **{"None-high": "11000"}))
    assert (BountyTable.objects.last().effective_from, bank.owed()[0][1]) == (typo.effective_from, 11_000)
    assert "Another version covers" in send(lead, address, "None-high", effective_from="").text
    confirm(lead, lead.post(f"{address}remove/"))
    assert bank.owed()[0][1] == 10_000
    last = lead.post(f"{SETTINGS}tables/{BountyTable.objects.get().pk}/remove/")
    assert said(last)[-1] == "The bounty table is empty, so new findings earn nothing."


def test_a_round_with_the_forms_defaults_leaves_later_findings_to_the_table(kiln, bank, lead):
    bank.proposed(reporter="finch")
    page = confirm(lead, send(lead, f"{ROOT}/rounds/new/", "pool", **ONE_DAY)).url
    asking = lead.post(f"{page}settle/", {"tell": "on"})
    assert said(asking) == [
        "Freezes $10,000.00 for 1 reporter. No later verdict or change of terms alters these amounts. "
        "$40,000.00 of the pool of $50,000.00 is not used."
    ]
    told = Message.objects.filter(body__contains="is settled")
    assert ("finch" in asking.text, Round.objects.get().settled_at, told.count()) == (True, None, 0)
    confirm(lead, asking)
    assert told.count() == 1
    assert bank.approved(submitted_at=START + 5 * DAY).amount == 10_000_00


def test_a_round_spares_earlier_approvals_unless_the_lead_confirms(kiln, bank, lead):
    bank.approved()
    kiln.finding(submitted_at=START + 2 * DAY)
    asking = send(lead, f"{ROOT}/rounds/new/", "pool", **ONE_DAY, opens_at="", late_reports="exclude")
    assert said(asking) == [
        "Withdraws the approval of 1 award, for $10,000.00. That leaves $10,000.00 to approve again.",
        "Findings submitted after 2026-03-03 09:00 UTC earn nothing: round “Day one” does not let the "
        "table pay for late reports. So far, that is 1 undecided finding.",
    ]
    assert send(lead, f"{ROOT}/rounds/new/", "pool", name="Next", pool="5").status_code == 302
    assert bank.spent() == (10_000, 0)


def test_choosing_a_pool_policy_tells_of_its_round(lead):
    asking = send(lead, SETTINGS, "duplicate_policy", duplicate_policy="sherlock")
    assert "the whole budget of $1,000,000.00 becomes that of a round" in said(asking)[0]
    assert not Round.objects.exists()


def test_a_second_campaign_does_not_replace_its_namesake(kiln, bank, lead):
    kiln.configure(campaigns=[DOUBLE])
    bank.approved()
    later = DOUBLE | {"starts_at": "2026-06-01T00:00", "ends_at": "2026-07-01T00:00"}
    assert "is a campaign called “Spring” already" in send(lead, SETTINGS, "multiplier", **later).text
    assert kiln.api(kiln.lead).post(f"{API}/campaigns/", later, "application/json").status_code == 409
    with pytest.raises(Conflict, match="its own name"):
        kiln.configure(campaigns=[later])
    with pytest.raises(BadInput, match="given twice"):
        kiln.configure(campaigns=[DOUBLE, DOUBLE | {"multiplier": 1}])

    address = f"{SETTINGS}campaigns/{Campaign.objects.get().pk}/"
    assert send(lead, address, "multiplier", name="March").status_code == 302
    assert (Campaign.objects.get().name, bank.spent()) == ("March", (20_000, 0))
    assert "Withdraws" in said(lead.post(f"{address}remove/"))[0]


def test_an_earlier_period_asks_before_it_takes_over_a_past_budget(kiln, lead):
    kiln.configure(payouts={"budget_starts": "2025-01-01", "budget_ends": "2025-12-31"})
    kiln.configure(payouts={"budget_starts": "2026-01-01", "budget_ends": "2026-12-31"})
    assert said(send(lead, SETTINGS, "budget_starts", budget_starts="2024-01-01")) == [
        "The period takes days from the past budget of $1,000,000.00, for 2025-01-01 to 2025-12-31."
    ]


def test_configure_prints_the_consequences(kiln, bank):
    award = bank.approved(reporter="finch")
    assert kiln.configure(campaigns=[DOUBLE]) == [
        "campaign Spring: added",
        "Withdraws the approval of 1 award, for $10,000.00. That leaves $20,000.00 to approve again.",
        f"  F-{award.report.finding_id}, 'finch': $10,000.00 → $20,000.00",
    ]


def test_the_api_previews_confirms_and_reports(kiln, bank):
    award, api = bank.approved(reporter="finch"), kiln.api(kiln.lead)
    table = api.get(f"{API}/bounty-tables/").json()["results"][0]["id"]

    def correct(query, *lows):
        body = {"rates": [{"severity": "high", "low": low} for low in lows]}
        return api.patch(f"{API}/bounty-tables/{table}/{query}", body, "application/json")

    assert correct("", "1", "2").status_code == 400
    assert [correct(query, "1").status_code for query in ("?preview", "?confirm=")] == [400, 400]
    preview = correct("?preview=true", "700")
    line = {"reporter": "finch", "before": "10000.00", "after": "700.00", "award": award.pk}
    assert preview.status_code == 202
    assert preview.json()["consequences"][0]["lines"] == [line | {"finding": award.report.finding_id}]
    seen = f"?confirm={preview.json()['digest']}"
    assert (correct(seen, "70").status_code, bank.spent()) == (409, (10_000, 0))
    assert correct(seen, "700").json()["consequences"] == preview.json()["consequences"]

    campaign = terms.set_campaign(**bank.lead, **DOUBLE).pk
    answer = api.patch(f"{API}/campaigns/{campaign}/", {"multiplier": "3"}, "application/json").json()
    assert answer["consequences"][0]["text"] == "Reprices 1 award, from $1,400.00 to $2,100.00."
    removed = api.delete(f"{API}/bounty-tables/{table}/")
    assert (removed.status_code, removed["Consequences"]) == (204, '{"cancelled": 1, "no_table": 0}')


def test_trying_changes_tells_nothing_of_an_embargoed_finding(kiln, bank):
    embargo(kiln, bank.approved(reporter="secretive"))
    kiln.configure(members=[{"username": "viewer", "role": "lead"}], budget=10_000)
    kiln.configure(rounds=[{"name": "Next", "opens_at": START + 9 * DAY, "pool": 5}])
    api = kiln.api(kiln.viewer)
    hit, miss = (
        api.post(f"{API}/campaigns/?preview=true", DOUBLE | {"severity": each}, "application/json").json()
        for each in ("high", "low")
    )
    assert hit == miss
    assert [each["kind"] for each in hit["consequences"]] == ["embargoed"]


def test_a_round_says_how_much_of_it_is_under_an_embargo(kiln, bank):
    kiln.configure(rounds=[ONE_DAY])
    round_ = Round.objects.get()
    embargo(kiln, bank.proposed(reporter="secretive"))
    shown = bank.proposed("low")
    terms.settle_round(**bank.lead, round_id=round_.pk)
    bank.pay(shown)
    page = kiln.client(kiln.viewer).get(f"{ROOT}/rounds/{round_.pk}/").text
    assert ("Under an embargo" in page, "secretive" in page) == (True, False)
    csv = kiln.client(kiln.viewer).get(f"/p/kiln/rounds/{round_.pk}/?csv").text
    assert csv.splitlines()[-1] == "Under embargo,,,10000.00,USD,"
    answer = kiln.api(kiln.viewer).get(f"{API}/rounds/{round_.pk}/statements/").json()
    assert [each["total"] for each in answer["results"]] == ["500.00"]
    assert answer["totals"] == {
        "pool": "50000.00",
        "awarded": "10500.00",
        "not_used": "39500.00",
        "committed": "0.00",
        "paid": "500.00",
        "embargoed": "10000.00",
        "adjusted": "0.00",
    }


@pytest.mark.postgres
@pytest.mark.parametrize("pool", ["10000", "0.01"])
def test_trying_a_round_shows_no_share_that_a_hidden_finding_could_shrink(kiln, bank, pool):
    shown = bank.proposed("low")
    embargo(kiln, bank.proposed("critical", submitted_at=START + DAY / 2))
    kiln.configure(members=[{"username": "viewer", "role": "lead"}])
    round_ = {"name": "R", "pool": pool, "late_reports": "table"}
    hit, miss = (
        kiln.api(kiln.viewer)
        .post(f"{API}/rounds/?preview=true", round_ | {"closes_at": START + length}, "application/json")
        .json()
        for length in (DAY, DAY / 4)
    )
    assert hit == miss
    moved, withheld = hit["consequences"]
    assert (moved["kind"], withheld["kind"]) == ("provisional", "embargoed")
    assert [(line["award"], line["before"], line["after"]) for line in moved["lines"]] == [
        (shown.pk, "500.00", None)
    ]

    kiln.configure(rounds=[ONE_DAY | {"pool": 100_000}])
    address = f"{ROOT}/rounds/{Round.objects.get().pk}/edit/"
    outside, inside = (
        send(kiln.client(user), address, "pool", pool=pool).context["consequences"]
        for user in (kiln.viewer, kiln.lead)
    )
    assert [(each.kind, each.lines) for each in outside] == [("embargoed", ())]
    assert sum(len(each.lines) for each in inside) == 2
