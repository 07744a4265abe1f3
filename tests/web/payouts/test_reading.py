import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.cast import API, START
from triage.common.amounts import pretty
from triage.payouts.models import Round
from triage.workflows import embargoes, verdicts
from triage.workflows.payouts import paying, terms

ROOT = "/p/kiln"


def table(response):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.postgres
def test_every_number_on_the_dashboard_is_the_sum_of_the_rows_it_links_to(kiln, bank):
    bank.paid(asset=API, cwe=79, reporter="finch")
    bank.paid("low", reporter="wren")
    bank.approved("medium", reporter="finch")
    bank.proposed("critical")
    bank.move(bank.approved(), "cancel")
    client, today = kiln.client(kiln.viewer), timezone.now().date()
    yesterday = today - timedelta(days=1)
    cards = client.get(f"{ROOT}/dashboard/", {"start": yesterday, "end": today}).context["cards"]
    cells = [cell for card in cards.values() for row in card["rows"] for cell in row["cells"] if cell["url"]]
    assert len(cells) == 26
    for cell in cells:
        rows = client.get(cell["url"]).context
        money = cell["text"].startswith("$")
        assert cell["text"] == (pretty(rows["total"], "USD") if money else str(rows["page"].paginator.count))

    assert table(client.get(f"{ROOT}/dashboard/?csv=earner"))[1] == ["finch", "2", "2500.00", "10000.00"]
    assert len(table(client.get(f"{ROOT}/dashboard/", {"csv": "earner", "end": yesterday}))) == 1


@pytest.mark.postgres
def test_the_forecast_and_the_likely_cost(kiln, bank):
    kiln.configure(budget=17_500)
    bank.approve(bank.live(bank.accept(kiln.finding(severity="critical"), "medium"))[0])
    verdicts.reject(actor=kiln.lead, finding_id=kiln.finding(severity="critical").pk, state="spam")
    kiln.finding(severity="critical")
    figures = kiln.api(kiln.viewer).get("/api/v1/programs/kiln/spending/").json()
    assert figures["open_findings"] == [
        {"claimed": "critical", "findings": 1, "decided": 2, "likely": "17500.00", "as_claimed": "50000.00"}
    ]
    assert figures["burn"]["pace"] == "357.14"
    assert figures["burn"]["runs_out_on"] == str(timezone.now().date() + timedelta(days=42))


def test_queries_do_not_grow_with_awards(kiln, bank):
    client, counts = kiln.client(kiln.finance), []
    pages = ["dashboard", "awards", "ledger", "payees", "batches", "dashboard/yearly"]

    def count(page):
        client.get(f"{ROOT}/{page}/")
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"{ROOT}/{page}/").status_code == 200
        return sum("payouts_" in query["sql"] or "findings_re" in query["sql"] for query in queries)

    for _ in range(2):
        bank.payee(bank.paid())
        bank.payee(bank.approved())
        counts.append({page: count(page) for page in pages})
    assert counts[0] == counts[1]
    assert all(counts[0].values())


def test_finance_outside_an_embargo_sees_an_amount_and_a_reference_and_can_pay(kiln, bank):
    award = bank.payee(bank.proposed(title="zebrafish", reporter="zebrafish", asset=API, cwe=79))
    embargoes.embargo(actor=kiln.lead, finding_id=award.report.finding_id, usernames=["api-reviewer"])
    api, root = kiln.api(kiln.finance), "/api/v1/programs/kiln"
    shown = api.post(f"{root}/awards/{award.pk}/approve/").json()
    assert {name: value for name, value in shown.items() if value} == {
        "id": award.pk,
        "reference": award.reference,
        "amount": "10000.00",
        "recovered": "0.00",
        "state": "approved",
        "sealed": True,
    }
    for query in ("severity=high", f"asset={API}", "q=zebra", f"finding={award.report.finding_id}", "cwe=79"):
        assert api.get(f"{root}/awards/?{query}").json()["results"] == []

    client = kiln.client(kiln.finance)
    pages = [client.get(f"{ROOT}/batches/")]
    batch = paying.create_batch(**bank.finance, provider="paypal")
    client.post(f"{ROOT}/batches/{batch.pk}/export/")
    client.post(f"{ROOT}/awards/{award.pk}/pay/")
    paths = ["awards/", "awards/?csv", f"awards/{award.pk}/", f"batches/{batch.pk}/", "dashboard/", "payees/"]
    pages += [
        client.get(f"{ROOT}/{path}") for path in (*paths, "dashboard/yearly/?csv", "ledger/", "overview/")
    ]
    pages += [api.get(f"{root}/{path}/") for path in ("spending", "spending/yearly", "payees", "ledger")]
    for page in pages:
        assert page.status_code == 200
        assert not any(word in page.text.lower() for word in ("zebrafish", API, "cwe-79", "high pays"))
    assert bank.spent() == (0, 10_000)
    assert client.get(f"{ROOT}/payees/{award.reporter_id}/").status_code == 404

    lead = kiln.api(kiln.lead)
    assert lead.get(f"{root}/awards/").json()["results"] == []
    assert lead.post(f"{root}/awards/{award.pk}/approve/").status_code == 404


def test_a_lead_sees_no_payee_details(kiln, bank):
    bank.payee(bank.paid(), name="Ada Finch")
    for path in ("dashboard/yearly/", "dashboard/yearly/?csv"):
        assert "Ada Finch" in kiln.client(kiln.finance).get(f"{ROOT}/{path}").text
        assert "Ada Finch" not in kiln.client(kiln.lead).get(f"{ROOT}/{path}").text


def test_text_stays_text_in_every_export(kiln, bank):
    kiln.configure(
        assets=[{"name": "@asset"}], rounds=[{"name": "R", "closes_at": START + timedelta(1), "pool": 9}]
    )
    award = bank.payee(bank.proposed(title="+title", reporter="=cmd()", asset="@asset"), name="-name")
    round_id = Round.objects.get().pk
    terms.settle_round(**bank.lead, round_id=round_id)
    bank.pay(award)
    client = kiln.client(kiln.finance)
    for path in (
        "awards/?csv",
        "dashboard/?csv=earner",
        "dashboard/?csv=asset",
        "dashboard/yearly/?csv",
        f"rounds/{round_id}/?csv",
    ):
        starts = {cell[:1] for row in table(client.get(f"{ROOT}/{path}")) for cell in row}
        assert starts & set("'=+-@") == {"'"}, path
