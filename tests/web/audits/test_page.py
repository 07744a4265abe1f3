"""An audit's page."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from tests.support.audits import AUDIT, item, join, predate, resembles, stacked
from tests.web.desk.keys import press
from triage.workflows import duplicates, embargoes

PAGE = f"/p/kiln/import/audits/{AUDIT}/"


def test_each_item_lists_what_repeats_it_and_what_may(kiln, bank):
    quiet, known, settled = item(kiln), item(kiln), join(kiln, item(kiln), bank.accept())
    copy, near, decided, other = kiln.submit(), kiln.submit(), bank.accept(), kiln.submit()
    for report in (copy, near, decided.original, other):
        resembles(known, report)
    duplicates.dismiss(actor=kiln.lead, finding_id=other.finding_id, other_id=known.finding_id)
    stacked(known.finding, copy)
    client = kiln.client(kiln.reviewer)
    assert PAGE in client.get("/p/kiln/import/").text

    page = client.get(PAGE)
    first, *rest = page.context["page"]
    assert [each.report for each in (first, *rest)] == [known, quiet, settled]
    assert (first.waiting, first.near[0].finding, first.decided[0].finding) == ([copy], near.finding, decided)
    assert (len(first.near), rest[1].repeats, page.context["awarded"]) == (1, 1, 10_000_00)
    assert "predates/" not in page.text


def test_an_embargo_changes_nothing_that_an_outsider_sees(kiln, bank):
    known, client = item(kiln), kiln.client(kiln.viewer)

    def seen():
        return client.get(PAGE).text.partition("<main")[2]

    before = seen()
    hidden, elsewhere, copy, decided = item(kiln), item(kiln, platform="secret"), kiln.submit(), bank.accept()
    for report in (hidden, elsewhere, copy, decided.original):
        resembles(known, report)
        embargoes.embargo(actor=kiln.lead, finding_id=report.finding_id, usernames=["lead"])
    stacked(known.finding, copy)
    assert seen() == before
    assert client.get("/p/kiln/import/audits/secret/").status_code == 404


def test_a_stale_form_keeps_its_reason_and_shows_what_is_new(kiln, bank):
    known, client = item(kiln), kiln.client(kiln.lead)
    form = {"reason": "Delivered in May", "version": client.get(PAGE).context["audit"].version}
    finding = join(kiln, known, bank.accept()).finding
    page = client.post(f"{PAGE}predates/", form)
    assert "changed while you had it open" in page.text
    assert ('value="Delivered in May"' in page.text, page.context["audit"].displacing) == (True, [finding])

    form["version"] = page.context["audit"].version
    assert "recorded already" not in client.post(f"{PAGE}predates/", form, follow=True).text
    assert "recorded already" in client.post(f"{PAGE}predates/", form, follow=True).text
    assert "Delivered in May" in client.get(f"/p/kiln/findings/{finding.pk}/").text
    item(kiln)
    assert "does not cover 1 item" in client.get(PAGE).text


def test_the_queries_do_not_grow_with_the_items(kiln, bank):
    client, counts = kiln.client(kiln.lead), []
    for _ in range(2):
        known = resembles(resembles(item(kiln), kiln.submit()), bank.accept().original)
        stacked(known.finding, kiln.submit(), kiln.submit())
        join(kiln, item(kiln), bank.accept())
        client.get(PAGE)
        with CaptureQueriesContext(connection) as queries:
            client.get(PAGE)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.usefixtures("transactional_db")
def test_a_stack_is_decided_from_the_audit_which_then_comes_back_and_can_undo(kiln, bank, page_as):
    stacked(item(kiln).finding, kiln.submit(), kiln.submit())
    predate(kiln)
    page = page_as(kiln.lead)
    page.goto(PAGE)
    page.get_by_role("link", name="Decide").click()
    expect(page.locator("[data-ticked]")).to_have_text("2")
    press(page, "a", "2", "Control+Enter")
    expect(page.locator(".audit-items")).to_contain_text("2 reports repeat it")
    assert bank.owed() == []
    page.wait_for_load_state()
    page.keyboard.press("z")
    expect(page.locator("#toasts")).to_contain_text("Undone")
