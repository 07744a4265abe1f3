"""Approving from a page: what it says first, and what it does while something could change who is paid."""

import re
from html import unescape

import pytest

from tests.support.audits import EARLIER, item, resembles, stacked
from tests.support.pages import form_with
from triage.workflows.embargoes import embargo
from triage.workflows.payouts.awards import route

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


def test_approving_many_says_the_count_and_the_total_first(kiln, bank):
    high, _, low = bank.proposed(reporter="ada"), bank.proposed("medium"), bank.proposed("low")
    client = kiln.client(kiln.finance)
    listed = client.get(f"{ROOT}/awards/")
    ticked = [box for box in boxes(listed) if box.startswith((f"{high.pk}:", f"{low.pk}:"))]
    page = client.get(f"{ROOT}/awards/approve/", {"awards": ticked})
    for said in ("$10,500.00 in 2 awards", "That leaves $989,500.00", "ada"):
        assert said in page.text
    assert ("Approving sends" in page.text, bank.spent()) == (False, (0, 0))

    form = form_with(page, "awards")
    assert "Approved 2 of 2: $10,500.00" in client.post(f"{ROOT}/awards/approve/", form, follow=True).text
    assert "done already" in client.post(f"{ROOT}/awards/approve/", form, follow=True).text
    assert states(bank) == ["approved", "proposed", "approved"]


def test_approve_all_takes_every_page_of_the_filter_and_says_what_it_leaves_out(kiln, bank, monkeypatch):
    monkeypatch.setattr("triage.web.payouts.shared.PAGE_SIZE", 1)
    awards = [bank.proposed(), bank.proposed(), bank.proposed("low"), bank.proposed()]
    kiln.copy(awards[3].report.finding, submitted_at=EARLIER)
    kiln.configure(budget=15_000)
    client = kiln.client(kiln.finance)
    listed = client.get(f"{ROOT}/awards/?severity=high").text
    url = unescape(re.search(r'href="([^"]+)">Approve all 3', listed)[1])
    page = client.get(url)
    for said in ("$20,000.00 in 2 awards", "Only $15,000.00 of the budget", f"{awards[3]} has to wait"):
        assert said in page.text
    done = client.post(url, form_with(page, "awards"), follow=True)
    assert done.redirect_chain == [(f"{ROOT}/awards/?severity=high", 302)]
    assert "but only $5,000.00 of the budget remains" in done.text
    assert states(bank) == ["approved", "proposed", "proposed", "proposed"]


def test_a_total_that_was_shown_before_a_change_of_channel_approves_nothing(kiln, bank):
    award, _ = bank.proposed(), bank.proposed()
    client, url = kiln.client(kiln.finance), f"{ROOT}/awards/approve/?all=1"
    form = form_with(client.get(url), "awards")
    route(**bank.lead, award_id=award.pk, on_platform=True)
    page = client.post(url, form, follow=True)
    assert ("Changed who pays" in page.text, states(bank)) == (True, ["proposed", "proposed"])
    client.post(url, form_with(page, "awards"))
    assert states(bank) == ["approved", "approved"]


def test_an_approval_is_taken_back_on_the_awards_page(kiln, bank):
    award, client = bank.approved(), kiln.client(kiln.finance)
    url = f"{ROOT}/awards/{award.pk}/unapprove/"
    assert url in client.get(f"{ROOT}/awards/{award.pk}/").text
    page = client.post(url, follow=True).text
    assert ("Took back the approval" in page, url in page, bank.spent()) == (True, False, (0, 0))


def test_finance_outside_an_embargo_is_told_amounts_and_references_only(kiln, bank):
    ready, blocked = (bank.proposed(reporter=name, title=f"Secret of {name}") for name in ("ada", "finch"))
    kiln.copy(blocked.report.finding, submitted_at=EARLIER)
    for award in (ready, blocked):
        embargo(actor=kiln.lead, finding_id=award.report.finding_id, usernames=["lead"])
    page = kiln.client(kiln.finance).get(f"{ROOT}/awards/approve/?all=1").text
    assert "$10,000.00 in 1 award" in page
    assert f"{blocked} has to wait. It is not ready yet." in page
    assert re.findall(r"Secret|finch|\bada\b|/findings/", page) == []
