import pytest
from django.urls import reverse

from tests.support.cast import API, APP
from triage.findings.models import Event
from triage.findings.wording import DEFAULTS, templates_of
from triage.programs.models import Asset, Program

BASE = "/api/v1/programs/kiln/"
PLAIN = {"name": "Kiln", "currency": "USD", "timezone": "UTC"}


def test_the_page_sets_what_the_file_sets(kiln):
    values = {"name": "<b>Kiln</b>", "currency": "EUR", "timezone": "Asia/Tokyo"}
    response = kiln.client(kiln.lead).post("/p/kiln/settings/", values, follow=True)
    assert "&lt;b&gt;Kiln" in response.text
    assert "<b>" not in response.text
    assert kiln.configure(**values) == []
    event = Event.objects.filter(action="program.changed").last()
    assert (event.actor, event.data["values"]) == (kiln.lead, values)


def test_saving_what_is_stored_records_nothing(kiln):
    client, before = kiln.client(kiln.lead), Event.objects.count()
    assert client.post("/p/kiln/settings/", PLAIN).status_code == 302
    assert client.post("/p/kiln/settings/replies/", DEFAULTS).status_code == 302
    assert Event.objects.count() == before


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"currency": "ABC"}, "ISO 4217"),
        ({"timezone": "../etc"}, "not a time zone"),
        ({"name": " "}, "blank"),
    ],
)
def test_the_api_names_a_mistake(kiln, sent, cause):
    response = kiln.api(kiln.lead).patch(BASE, sent, "application/json")
    assert (response.status_code, cause in response.text) == (400, True)


def test_a_patch_leaves_the_rest_and_the_slug_alone(kiln):
    kiln.configure(timezone="Asia/Tokyo")
    saved = kiln.api(kiln.lead).patch(BASE, {"name": "New", "slug": "new"}, "application/json").json()
    assert (saved["name"], saved["slug"], saved["timezone"]) == ("New", "kiln", "Asia/Tokyo")


def test_an_asset_is_added_renamed_and_removed(kiln):
    client = kiln.client(kiln.lead)
    client.post(
        "/p/kiln/settings/assets/", {"name": "cli", "weight": 2, "patterns": "cmd/\r\n\r\n *.cli.example"}
    )
    assert kiln.configure(assets=[{"name": "cli", "weight": 2, "patterns": ["cmd/", "*.cli.example"]}]) == []
    asset = Asset.objects.get(name="cli")
    page = reverse("settings-asset", args=["kiln", asset.pk])
    assert "already an asset" in client.post(page, {"name": API, "weight": 1}).text
    assert "greater than 0" in client.post(page, {"name": "cli", "weight": 0}).text
    client.post(page, {"name": "kilnctl", "weight": 1})
    asset.refresh_from_db()
    assert (asset.name, asset.patterns) == ("kilnctl", [])
    client.post(reverse("settings-asset-remove", args=["kiln", asset.pk]))
    assert [asset.name for asset in Asset.objects.all()] == [API, APP]


def test_an_asset_with_reports_stays(kiln):
    asset_id, api = kiln.finding(asset=API).asset_id, kiln.api(kiln.lead)
    assert api.delete(f"{BASE}assets/{asset_id}/").status_code == 409
    assert api.delete(f"{BASE}assets/{Asset.objects.get(name=APP).pk}/").status_code == 204


def test_an_asset_that_a_rule_names_stays(kiln):
    kiln.configure(routing={"rules": [{"name": "App", "assets": [APP], "to": "lead"}]})
    assert kiln.api(kiln.lead).delete(f"{BASE}assets/{Asset.objects.get(name=APP).pk}/").status_code == 409


def test_the_api_adds_and_changes_an_asset(kiln):
    api = kiln.api(kiln.lead)
    made = api.post(f"{BASE}assets/", {"name": "cli", "patterns": ["cmd/"]}, "application/json").json()
    assert api.patch(f"{BASE}assets/{made['id']}/", {"weight": 3}, "application/json").json() == made | {
        "weight": 3
    }
    assert api.post(f"{BASE}assets/", {"name": "cli"}, "application/json").status_code == 409


def test_replies_are_reworded_and_restored(kiln):
    client, page = kiln.client(kiln.lead), "/p/kiln/settings/replies/"
    refused = client.post(page, {"accepted": "Kept as typed", "spam": "No, {name}."})
    assert "{name} is not a placeholder" in refused.text
    assert "Kept as typed" in refused.text
    assert templates_of(kiln.program) == DEFAULTS
    client.post(page, {"spam": "No,\r\n{reporter}."})
    assert templates_of(kiln.program) == DEFAULTS | {"spam": "No,\n{reporter}."}
    assert (
        kiln.api(kiln.lead).patch(f"{BASE}reply-templates/", {"spam": ""}, "application/json").json()
        == DEFAULTS
    )


def test_a_lead_creates_a_further_program_and_is_alone_in_it(kiln):
    sent = PLAIN | {"slug": "second", "currency": "JPY"}
    assert kiln.client(kiln.reviewer).post(reverse("program-new"), sent).status_code == 403
    assert kiln.client(kiln.lead).post(reverse("program-new"), sent, follow=True).status_code == 200
    second = Program.objects.get(slug="second")
    assert (second.currency, second.memberships.get().user) == ("JPY", kiln.lead)


def test_creating_a_program_never_joins_or_changes_an_existing_one(kiln, other):
    api = kiln.api(kiln.lead)
    assert (
        api.post("/api/v1/programs/", {"slug": "other", "name": "Mine"}, "application/json").status_code
        == 409
    )
    sent = {"slug": "third", "members": [{"username": "other-lead", "role": "lead"}]}
    assert api.post("/api/v1/programs/", sent, "application/json").status_code == 201
    assert [program["slug"] for program in api.get("/api/v1/programs/").json()["results"]] == [
        "kiln",
        "third",
    ]
    assert other.lead.memberships.get().program.name == "Other"
