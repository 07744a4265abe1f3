import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, code_for
from tests.support.looks import violations
from triage.programs.admission import first_run_code

pytestmark = pytest.mark.browser


def look(page):
    assert violations(page) == [], page.url


def fill(page, **values):
    for name, value in values.items():
        page.locator(f"[name={name}]").fill(value)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


def test_from_an_empty_server_to_a_team_with_two_step_sign_in(
    transactional_db, page_as, live_server, settings
):
    settings.BOUNTY_URL = live_server.url
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    lead = page_as(viewport={"width": 1200, "height": 760})
    lead.goto("/")
    look(lead)
    lead.get_by_role("link", name="Create the first lead").click()
    fill(lead, code=first_run_code(), username="lead", name="Kiln", slug="kiln", **passwords)
    look(lead)
    press(lead, "Create both")

    lead.get_by_label("Require two-step sign-in").check()
    look(lead)
    press(lead, "Save")
    lead.get_by_role("link", name="Set up two-step sign-in").click()
    fill(lead, code=code_for(lead.locator("[data-secret]").inner_text()))
    look(lead)
    press(lead, "Turn it on")
    expect(lead.locator(".codes li")).to_have_count(10)

    lead.goto(reverse("settings-assets", args=["kiln"]))
    fill(lead, name="api.kiln.example", patterns="/v1/teams")
    press(lead, "Add")
    look(lead)
    lead.get_by_role("link", name="Members", exact=True).click()
    fill(lead, email="reviewer@kiln.example")
    lead.get_by_label("api.kiln.example").check()
    press(lead, "Invite")
    link = lead.locator("[data-secret]").inner_text()
    look(lead)

    newcomer = page_as(viewport={"width": 390, "height": 760}, color_scheme="dark")
    newcomer.goto(link)
    fill(newcomer, username="reviewer", **passwords)
    look(newcomer)
    press(newcomer, "Create my account")
    expect(newcomer.get_by_text("Kiln requires two-step sign-in")).to_be_visible()
    newcomer.goto(reverse("account"))
    look(newcomer)

    lead.goto(reverse("account-token-new"))
    fill(lead, name="CI")
    press(lead, "Create the token")
    expect(lead.locator("[data-secret]")).to_contain_text("bt_")
    look(lead)
