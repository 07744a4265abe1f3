import io
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.cast import API
from tests.support.pages import confirm
from triage.payouts.rules import Rules, terms_of

ROOT = "/p/kiln"


def test_a_lead_edits_and_compares_the_table(kiln, bank):
    bank.accept(asset=API)
    client, url = kiln.client(kiln.lead), f"{ROOT}/settings/bounties/"
    asset = kiln.program.assets.get(name=API).pk
    form = {"form": "table", "None-high": "1.500,00", "spare": asset, "spare-high": "4000 - 8,000.00"}
    assert client.post(url, form | {"compare": ""}).context["comparison"].other.total == 4_000_00
    assert "is ambiguous" in client.post(url, form | {"None-low": "1.500"}).text
    assert len(Rules.of(kiln.program).versions) == 1

    client.post(url, form)
    rates = {(None, "high"): (1_500_00, 1_500_00), (asset, "high"): (4_000_00, 8_000_00)}
    assert Rules.of(kiln.program).versions[-1].rates == rates
    assert 'value="4000 – 8000"' in client.get(url).text


def test_a_lead_sets_the_other_terms_in_pages(kiln, bank):
    client, url = kiln.client(kiln.lead), f"{ROOT}/settings/bounties/"
    times = {"starts_at": "2026-03-01T00:00", "ends_at": "2026-04-01T00:00"}
    for form in (
        {"form": "budget", "budget": "90,000.00"},
        {"form": "policy", "duplicate_policy": "window", "window_hours": 48, "thanks": "0"},
        {"form": "controls", "platform_channels": "hackerone, bugcrowd"},
        {"form": "campaign", "name": "Spring", "multiplier": "1.5", **times},
    ):
        assert client.post(url, form).status_code == 302
    award = bank.proposed()
    assert (terms_of(kiln.program).budget, award.amount, award.channel) == (90_000_00, 15_000_00, "hackerone")

    form = {
        "name": "March",
        "pool": "600",
        "closes_at": times["ends_at"],
        "late_reports": "table",
        "appeal_hours": 0,
    }
    page = confirm(client, client.post(f"{ROOT}/rounds/new/", form)).url
    assert "$600.00" in confirm(client, client.post(f"{page}settle/"), follow=True).text
    assert bank.approve(award).amount == 600_00


def test_a_reviewer_adjusts_a_bounty_and_finance_approves_in_bulk(kiln, bank):
    finding = bank.accept(reporter="finch")
    client, url = kiln.client(kiln.reviewer), f"{ROOT}/awards/finding/{finding.pk}/"
    assert "is negative" in client.post(url, {"form": "price", "amount": "-1", "reason": "No"}).text
    client.post(url, {"form": "price", "amount": "12000", "reason": "Chained"})
    to = f"{finding.original_id}:{finding.original.reporter_id}"
    client.post(url, {"form": "bonus", "bonus-to": to, "bonus-amount": "250", "bonus-reason": "Clear"})
    bounty, bonus = bank.live()
    seen = {"awards": [f"{bounty.pk}:10000.00", f"{bonus.pk}:250.00"], "next": "//elsewhere.example/"}
    page = kiln.client(kiln.finance).post(f"{ROOT}/awards/approve/", seen, follow=True)
    assert page.redirect_chain == [(f"{ROOT}/awards/", 302)]
    assert "is now for $12,000.00" in page.text
    assert bank.owed() == [("finch", 12_000, "proposed"), ("finch", 250, "approved")]


def test_a_lead_decides_a_difference_and_releases_a_payee_on_the_awards_page(kiln, bank):
    paid = bank.payee(bank.paid())
    bank.accept(paid.report.finding, "critical")
    client = kiln.client(kiln.lead)
    assert "Propose the other $40,000.00" in client.get(f"{ROOT}/awards/{paid.pk}/").text
    client.post(
        f"{ROOT}/awards/differences/{paid.differences.get().pk}/", {"outcome": "pay", "reason": "Fair"}
    )

    bank.payee(paid, email="new@example.com")
    page = client.get(f"{ROOT}/awards/{bank.live()[1].pk}/").text
    assert "The payee was changed by finance" in page
    assert "new@example.com" in page
    client.post(f"{ROOT}/payees/{paid.reporter_id}/release/", {"id": 2})
    assert [row[1:] for row in bank.owed()] == [(10_000, "paid"), (40_000, "proposed")]


def test_the_api_runs_a_program_from_its_terms_to_a_paid_batch(kiln, bank):
    lead, finance = kiln.api(kiln.lead), kiln.api(kiln.finance)

    def call(client, method, path, body=None, status=200):
        response = getattr(client, method)(
            f"/api/v1/programs/kiln/{path}/", body, content_type="application/json"
        )
        assert response.status_code == status, response.text
        return response.json() if "json" in response.get("Content-Type", "") else response.text

    assert "too precise" in str(call(lead, "patch", "payout-terms", {"budget": "1.0001"}, 400))
    assert call(lead, "patch", "payout-terms", {"budget": "5000"})["budget"] == "5000.00"
    rates = [{"severity": "high", "low": "700.00", "high": "700.00", "asset": API}]
    call(lead, "post", "bounty-tables", {"effective_from": "2026-01-01T00:00Z", "rates": rates}, 204)
    assert call(lead, "get", "bounty-tables")["results"][1]["rates"] == rates
    award = bank.proposed(asset=API)
    assert call(lead, "post", "payout-terms/what-if", {"rates": []})["largest"][0]["now"] == "700.00"
    round_ = call(lead, "post", "rounds", {"name": "One", "pool": "9"}, 201)["id"]
    call(lead, "patch", f"rounds/{round_}", {"closes_at": "2026-04-01T00:00Z", "pool": "350"})
    call(lead, "post", f"rounds/{round_}/settle", {})
    assert call(finance, "get", f"rounds/{round_}/statements")["results"][0]["total"] == "350.00"
    assert "is in EUR" in str(call(finance, "post", f"awards/{award.pk}/approve", {"currency": "EUR"}, 400))
    call(finance, "post", f"awards/{award.pk}/approve", {"amount": "350.00"})
    call(finance, "patch", f"reporters/{award.reporter_id}/payee", {"email": "finch@example.com"})
    batch = call(finance, "post", "batches", {"provider": "plain"}, 201)["id"]
    file = call(finance, "post", f"batches/{batch}/export", {}).replace("USD,,,", "USD,paid,T1,7")
    outcome = finance.post(
        f"/api/v1/programs/kiln/batches/{batch}/result/", {"file": io.BytesIO(file.encode())}
    )
    assert outcome.json() == {"counts": {"paid": 1}, "problems": [], "unanswered": 0}
    assert call(finance, "get", f"batches/{batch}")["fees"] == "7.00"


@pytest.mark.browser
def test_finance_exports_a_batch_and_imports_its_result(transactional_db, kiln, bank, page_as):
    award = bank.payee(bank.proposed())
    page = page_as(kiln.finance)
    page.goto(f"{ROOT}/awards/{award.pk}/")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("button", name="Mark paid")).to_be_visible()
    page.goto(f"{ROOT}/batches/?provider=plain")
    page.get_by_role("button", name="Batch 1 ready").click()
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the payment file").click()
    assert "1 award of $10,000.00" in asked[0]
    text = Path(download.value.path()).read_text().replace("USD,,,", "USD,paid,T1,")
    expect(page.get_by_role("button", name="Export again")).to_be_visible()
    page.get_by_label("Import the result").set_input_files(
        {"name": "r.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Lines: 1 paid.")).to_be_visible()
    page.goto(f"{ROOT}/overview/")
    expect(page.locator(".stat", has_text="Remaining")).to_contain_text("$990,000.00")
