"""Approving from a page, while something could change who is paid."""

import re

import pytest

from tests.support.audits import EARLIER, item, resembles, stacked

ROOT = "/p/kiln"


@pytest.fixture
def contested(kiln, bank):
    award = bank.proposed()
    stacked(award.report.finding, kiln.submit("An earlier telling", submitted_at=EARLIER))
    return award


def boxes(page):
    return re.findall(r'name="awards" value="([^"]+)"', page.text)


def states(bank):
    return [award.state for award in bank.live()]


def test_every_button_leads_to_the_override(kiln, bank, contested):
    client = kiln.client(kiln.finance)
    for path in (f"awards/{contested.pk}/", f"findings/{contested.report.finding_id}/"):
        page = client.get(f"{ROOT}/{path}").text
        assert f"approve/?warned={contested.pk}" in page
        assert f"awards/{contested.pk}/approve/" not in page

    page = client.post(f"{ROOT}/awards/{contested.pk}/approve/", {"amount": "10000.00"}, follow=True)
    assert ("An earlier telling" in page.text, states(bank)) == (True, ["proposed"])
    for _ in range(2):
        done = client.post(page.redirect_chain[-1][0], {"awards": boxes(page)})
        assert (done.url, states(bank)) == (f"{ROOT}/awards/{contested.pk}/", ["approved"])
    assert client.get(done.url).text.count("Overrode a warning") == 1


def test_in_bulk_the_others_are_approved_and_the_warned_are_asked_about(kiln, bank, contested):
    bank.proposed()
    client = kiln.client(kiln.finance)
    ticked = {"awards": boxes(client.get(f"{ROOT}/awards/"))}
    page = client.post(f"{ROOT}/awards/approve/", ticked, follow=True)
    assert (len(boxes(page)), states(bank)) == (1, ["proposed", "approved"])
    again = client.post(page.redirect_chain[-1][0], follow=True)
    assert ("Tick the awards" in again.text, boxes(again)) == (True, boxes(page))


def test_a_stale_page_overrides_nothing_that_it_did_not_show(kiln, bank, contested):
    client, url = kiln.client(kiln.finance), f"{ROOT}/awards/approve/?warned={contested.pk}"
    shown = boxes(client.get(url))
    resembles(item(kiln, title="Known all along"), contested.report)
    page = client.post(url, {"awards": shown}, follow=True)
    assert ("Known all along" in page.text, states(bank)) == (True, ["proposed"])
    client.post(url, {"awards": boxes(page)})
    assert states(bank) == ["approved"]


def test_an_override_lifts_no_block(kiln, bank, contested):
    client, url = kiln.client(kiln.finance), f"{ROOT}/awards/approve/?warned={contested.pk}"
    copy = kiln.copy(contested.report.finding, submitted_at=EARLIER)
    page = client.post(url, {"awards": f"{contested.pk}:10000.00:{copy.pk - 1}:{copy.pk}"}, follow=True)
    assert ("automatic link" in page.text, states(bank)) == (True, ["proposed"])
