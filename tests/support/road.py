"""A lead and finance take one finding from the queue to the overview, in a browser."""

import re
import secrets

from playwright.sync_api import expect


def sign_in(browser, site, username, link):
    """Use the link that `configure` printed to choose a password, then sign in with that."""
    password, page = secrets.token_urlsafe(16), browser.new_context(base_url=site.url).new_page()
    page.goto(link)
    for field in page.locator("input[type=password]").all():
        field.fill(password)
    page.get_by_role("button", name="Save the password").click()
    page.wait_for_url(re.compile("/p/kiln/"))
    page.context.close()

    page = browser.new_context(base_url=site.url).new_page()
    page.goto("/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(re.compile("/p/kiln/"))
    return page


def accept_and_pay(browser, site, links, finding_id):
    """Returns finance's page, open on the overview."""
    lead = sign_in(browser, site, "lead", links["lead"])
    lead.goto(f"/p/kiln/findings/{finding_id}/?view=all")
    lead.get_by_role("button", name="Accept").first.click()
    dialog = lead.get_by_role("dialog")
    dialog.get_by_role("radio", name="High").check()
    dialog.get_by_role("button", name="Accept").click()
    expect(lead.get_by_text("$10,000.00").first).to_be_visible()
    lead.context.close()

    finance = sign_in(browser, site, "finance", links["finance"])
    finance.get_by_role("navigation", name="Main").get_by_role("link", name="Awards").click()
    finance.get_by_role("link", name="A-1", exact=True).click()
    finance.get_by_role("button", name="Approve").click()
    finance.get_by_role("button", name="Mark paid").click()
    finance.get_by_role("button", name="Record payment").click()
    expect(finance.get_by_role("button", name="Mark paid")).to_have_count(0)

    finance.get_by_role("navigation", name="Main").get_by_role("link", name="Overview").click()
    for label, amount in [("Paid", "$10,000"), ("Remaining", "$990,000")]:
        expect(finance.locator(".stat", has=finance.get_by_text(label, exact=True)).first).to_contain_text(
            amount
        )
    return finance
