import re

import pytest

from triage.common.errors import BadInput
from triage.connectors.outbox.models import Channel, Sync

JIRA = {
    "name": "jira",
    "kind": "jira",
    "url": "https://jira.example",
    "email": "a@b.example",
    "project": "SEC",
}
SOURCES = [
    {"name": "h1", "kind": "hackerone"},
    {"name": "box", "kind": "email"},
    {"name": "audit", "kind": "file"},
]


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("KILN_TOKEN", "t0ken-value")


def test_the_file_sets_what_it_names_and_says_what_changed(kiln):
    keys = {
        "channels": [
            JIRA | {"token_env": "KILN_TOKEN", "details": True},
            {"name": "team", "kind": "email", "to": ["a@b.example", "c@b.example"]},
        ],
        "sync": {"box": {"write_back": "dry_run", "poll_seconds": 60}},
    }
    kiln.configure(sources=SOURCES)
    assert kiln.configure(**keys) == [
        "source box: write_back off → dry_run",
        "source box: poll_seconds 120 → 60",
        "channel jira: added as jira",
        "channel team: added as email",
    ]
    assert kiln.configure(**keys) == []
    assert kiln.configure(channels=[{"name": "jira", "kind": "jira", "active": False}]) == [
        "channel jira: changed active"
    ]
    jira = Channel.objects.get(name="jira")
    assert (jira.credentials, jira.settings["details"]) == ({"token": "t0ken-value"}, "true")
    assert Sync.objects.get().write_back == "dry_run"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"channels": [JIRA]}, "channels[1].token: this is required"),
        ({"channels": [JIRA | {"token": "x"}]}, "token: keep it out of the file"),
        ({"channels": [JIRA | {"token_env": "KILN_UNSET"}]}, "token_env: the variable KILN_UNSET is not set"),
        ({"channels": [JIRA | {"colour": "red"}]}, "colour: a channel of kind jira has no such key"),
        (
            {"channels": [JIRA | {"url": "https://me:pw@jira.example"}]},
            "url: The address must not hold a user name",
        ),
        ({"channels": [{"name": "a b", "kind": "owners"}]}, "name: must be"),
        ({"channels": [{"name": "a", "kind": "email", "to": "a@b, c"}]}, "to: must be e-mail addresses"),
        ({"sync": {"nope": {}}}, "sync.nope: the program has no source of that name"),
        ({"sync": {"audit": {"poll_seconds": 60}}}, "audit has no service"),
        ({"sync": {"h1": {"poll_seconds": 1}}}, "must be 0, or from 15 to 86,400"),
        ({"sync": {"h1": {"write_back": "on"}}}, "first needs these settings: handle, username, token"),
    ],
)
def test_a_mistake_is_named(kiln, keys, cause):
    with pytest.raises(BadInput, match=re.escape(cause)):
        kiln.configure(sources=SOURCES, **keys)


def test_a_new_address_takes_the_token_again(kiln):
    kiln.configure(channels=[JIRA | {"token_env": "KILN_TOKEN"}])
    with pytest.raises(BadInput, match="token: this is required again, since the address changed"):
        kiln.configure(channels=[JIRA | {"url": "https://elsewhere.example"}])


def test_a_channel_that_the_file_does_not_name_outlasts_the_old_secret_key(kiln, settings):
    kiln.configure(channels=[JIRA | {"token_env": "KILN_TOKEN"}])
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "n" * 50, [settings.SECRET_KEY]
    kiln.configure()
    settings.SECRET_KEY_FALLBACKS = []
    assert Channel.objects.get().credentials == {"token": "t0ken-value"}
