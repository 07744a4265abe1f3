"""What was typed outlasts a refusal, a merge and a new sign-in."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.web.desk.keys import press, says
from triage.findings.models import Message
from triage.payouts.models import Award
from triage.workflows import duplicates, verdicts
from triage.workflows.payouts import awards

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("transactional_db")]


def test_a_note_outlasts_a_merge_and_a_new_sign_in(kiln, page_as):
    finding, target = kiln.finding(), kiln.finding()
    page = page_as(kiln.lead)
    page.clock.install()
    page.goto(f"/p/kiln/findings/{finding.pk}/")
    page.locator("#note-body").fill("Half a thought.")
    duplicates.merge(actor=kiln.reviewer, finding_id=finding.pk, into_id=target.pk)
    page.clock.run_for(11_000)
    page.locator("#changed a").click()
    expect(page.locator("[data-open]")).to_have_attribute("data-open", str(target.pk))
    expect(page.locator("#note-body")).to_have_value("Half a thought.")

    Session.objects.all().delete()
    page.locator("#note-body").focus()
    press(page, "Control+Enter")
    says(page, "You are signed out")
    signed_in = {"sessionid": kiln.client(kiln.lead).cookies["sessionid"].value, "csrftoken": "n" * 32}
    page.context.add_cookies(
        [{"name": name, "value": value, "url": page.url.split("/p/")[0]} for name, value in signed_in.items()]
    )
    press(page, "Control+Enter")
    says(page, f"Added the note to {target}")
    expect(page.locator(".toast.error")).to_have_count(0)
    assert Message.objects.get(kind="note").body == "Half a thought."


def test_a_dialog_opens_again_with_its_reason_after_a_refusal(kiln, page_as):
    kiln.configure(bounties={"low": "100"})
    verdicts.accept(actor=kiln.reviewer, finding_id=kiln.finding().pk, severity="low")
    award, page = Award.objects.get(), page_as(kiln.finance)
    page.goto(f"/p/kiln/awards/{award.pk}/")
    page.get_by_role("button", name="Hold", exact=True).click()
    reason = page.locator("#hold [name=reason]")
    reason.fill("Check the address.")
    awards.approve(actor=kiln.lead, program=kiln.program, award_id=award.pk)
    reason.press("Control+Enter")
    expect(page.locator("#hold").get_by_role("alert")).to_contain_text(f"Approved {award}")
    expect(reason).to_have_value("Check the address.")
    reason.press("Control+Enter")
    says(page, f"{award} is held")
