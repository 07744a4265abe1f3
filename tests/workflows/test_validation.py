"""One bad value, given on a page, to the API and in the program file, meets one refusal."""

from typing import NamedTuple

import pytest

from triage.common.errors import BadInput
from triage.findings.models import Event
from triage.programs.models import User
from triage.workflows.configuring.file import ProgramFile, configure
from triage.workflows.configuring.section import keys_parsed

DAYS = dict.fromkeys(("first_response", "link_check", "triage", "reply", "bounty", "resolution"), 2)
HOURS = {"critical_hours": 4, "acknowledge_minutes": 30, "shift_days": 7, "workdays": ["mon"]}
MARCH = {"starts_at": "2026-03-01T00:00:00", "ends_at": "2026-03-31T00:00:00"}


class Thing(NamedTuple):
    page: str
    method: str
    endpoint: str
    key: str
    """Its place in the program file."""
    good: dict
    form: dict = {}
    """What only the page sends."""

    def in_file(self, values):
        for key in reversed(self.key.split(".") if self.key else []):
            values = {key.removesuffix("[1]"): [values] if key.endswith("[1]") else values}
        return values


PROGRAM = Thing("settings/", "patch", "", "", {"name": "Kiln", "currency": "USD", "timezone": "UTC"})
ASSET = Thing("settings/assets/", "post", "assets/", "assets[1]", {"name": "cdn", "weight": 1})
MEMBER = Thing("settings/members/", "post", "invitations/", "members[1]", {"role": "viewer"})
REPLIES = Thing("settings/replies/", "patch", "reply-templates/", "replies", {})
SOURCE = Thing("sources/new/generic/", "post", "sources/", "sources[1]", {"kind": "generic"})
CHANNEL = Thing("settings/notices/new/owners/", "post", "channels/", "channels[1]", {"kind": "owners"})
RULE = Thing(
    "settings/routing/rules/new/", "post", "routing/rules/", "routing.rules[1]", {"name": "All", "to": "lead"}
)
DEADLINES = Thing("settings/deadlines/", "patch", "deadlines/policy/", "deadlines", DAYS | HOURS)
TERMS = Thing("settings/bounties/", "patch", "payout-terms/", "payouts", {})
BUDGET = TERMS._replace(good={"budget_starts": "2026-03-01"}, form={"form": "budget"})
POLICY = TERMS._replace(good={"thanks": "0"}, form={"form": "policy", "duplicate_policy": "first"})
CONTROLS = TERMS._replace(form={"form": "controls"})
CAMPAIGN = Thing(
    "settings/bounties/",
    "post",
    "campaigns/",
    "campaigns[1]",
    {"name": "Spring", "multiplier": "2", **MARCH},
    {"form": "campaign"},
)
ROUND = Thing(
    "rounds/new/",
    "post",
    "rounds/",
    "rounds[1]",
    {
        "name": "One",
        "pool": "100",
        "late_reports": "next",
        "appeal_hours": 0,
        "opens_at": "2026-03-02T00:00:00",
    },
)

REFUSALS = [
    (PROGRAM, "name", "n" * 201, "200 characters"),
    (ASSET, "name", "n" * 256, "255 characters"),
    (ASSET, "weight", 0, "greater than 0"),
    (ASSET, "weight", 101, "less than or equal to 100"),
    (ASSET, "patterns", ["p" * 201], "between 1 and 200 characters"),
    (ASSET, "patterns", ["p"] * 501, "at most 500"),
    (MEMBER, "email", "nobody", "a valid email address"),
    (REPLIES, "spam", "No, {name}.", "{name} is not a placeholder"),
    (SOURCE, "name", "-hook", "up to 100 letters"),
    (CHANNEL, "name", "two words", "up to 100 letters"),
    (RULE, "name", "n" * 201, "between 1 and 200 characters"),
    (RULE, "text", [str(number) for number in range(101)], "at most 100 values"),
    (DEADLINES, "triage", 731, "not between 0.01 and 730"),
    (DEADLINES, "shift_days", 0, "not between 1 and 90"),
    (DEADLINES, "country", "XX", "public holidays are known"),
    (BUDGET, "budget_ends", "2026-02-01", "ends before it starts"),
    (BUDGET, "budget_ends", "3000-01-01", "between 1970 and 2999"),
    (POLICY, "window_hours", -1, "greater than or equal to 0"),
    (POLICY, "window_hours", 8785, "less than or equal to 8784"),
    (CONTROLS, "platform_channels", ["p" * 201], "between 1 and 200 characters"),
    (CONTROLS, "wise_columns", ["colour"], "no column “colour”"),
    (CAMPAIGN, "name", "n" * 201, "200 characters"),
    (CAMPAIGN, "multiplier", "1.005", "up to two decimals"),
    (CAMPAIGN, "multiplier", "1000", "at most 100"),
    (CAMPAIGN, "ends_at", "2026-02-01T00:00:00", "ends before it starts"),
    (ROUND, "name", "n" * 201, "200 characters"),
    (ROUND, "pool", "0", "a pool above zero"),
    (ROUND, "pool", "-5", "is negative"),
    (ROUND, "appeal_hours", 8785, "less than or equal to 8784"),
    (ROUND, "closes_at", "2026-03-01T00:00:00", "closes before it opens"),
]


def on_the_page(kiln, thing, field, value):
    typed = "\n".join(value) if isinstance(value, list) else value
    response = kiln.client(kiln.lead).post(f"/p/kiln/{thing.page}", thing.good | thing.form | {field: typed})
    form = response.context["forms"][thing.form["form"]] if thing.form else response.context["form"]
    assert list(form.errors) == [field]
    assert str(form[field].errors) in response.text
    return form.errors[field][0]


def by_the_api(kiln, thing, field, value):
    send = getattr(kiln.api(kiln.lead), thing.method)
    response = send(
        f"/api/v1/programs/kiln/{thing.endpoint}", thing.good | {field: value}, "application/json"
    )
    assert response.status_code == 400
    assert response.json().keys() - {"detail"} == {field}
    return response.json()[field][0]


def in_the_file(kiln, thing, field, value):
    values = thing.good | {field: value} | ({"username": "newcomer"} if thing is MEMBER else {})
    with pytest.raises(BadInput) as refusal:
        configure(keys_parsed(ProgramFile, {"slug": "kiln"} | thing.in_file(values)))
    assert refusal.value.field == f"{thing.key}.{field}".lstrip(".")
    return refusal.value.cause


@pytest.mark.parametrize(
    ("thing", "field", "value", "cause"), REFUSALS, ids=[f"{row[0].key}.{row[1]}" for row in REFUSALS]
)
def test_a_bad_value_meets_the_same_refusal_everywhere(kiln, thing, field, value, cause):
    events = Event.objects.count()
    for give in (on_the_page, by_the_api, in_the_file):
        assert cause in give(kiln, thing, field, value)
    assert Event.objects.count() == events


def test_what_one_way_in_took_before_is_still_taken(kiln):
    kiln.configure(
        currency="eur",
        members=[{"username": "अनिल", "role": "viewer", "email": "Anil@intranet"}],
        payouts={"platform_channels": ["p" * 200]},
        campaigns=[CAMPAIGN.good | {"multiplier": "1.500"}],
    )
    assert kiln.program.currency == "EUR"
    assert User.objects.get(username="अनिल").email == "anil@intranet"
    changed = kiln.api(kiln.lead).patch("/api/v1/programs/kiln/", {"currency": "gbp"}, "application/json")
    assert changed.json()["currency"] == "GBP"


def test_the_schema_gives_the_bounds_of_the_models(kiln):
    schemas = kiln.api(kiln.lead).get("/api/v1/schema/?format=json").json()["components"]["schemas"]
    assert schemas["RoundRequest"]["properties"]["appeal_hours"]["maximum"] == 8784
    assert schemas["AssetRequest"]["properties"]["name"]["maxLength"] == 255
