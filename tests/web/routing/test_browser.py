from playwright.sync_api import expect

from tests.support.looks import violations
from tests.support.watch import fresh


def test_a_chart_leads_to_its_rows_and_the_pages_are_accessible(transactional_db, kiln, page_as):
    kiln.configure(routing={"rules": [{"name": "Highs", "severities": ["high"], "to": "lead"}]})
    finding = fresh(kiln, "Escape through hostd", severity="critical")
    page = page_as(kiln.lead)
    reporter = f"reporters/{finding.original.reporter_id}/"
    for path in ("settings/routing/", "settings/deadlines/", "deadlines/", reporter, "workload/"):
        page.goto(f"/p/kiln/{path}")
        assert violations(page) == [], path

    chart = page.get_by_role("group", name="Waiting findings by the time")
    chart.get_by_role("link", name="Findings: 1").click()
    expect(page.get_by_role("link", name="Escape through hostd")).to_be_visible()
