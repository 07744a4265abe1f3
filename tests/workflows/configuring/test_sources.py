import pytest

from triage.common.errors import BadInput
from triage.connectors.models import Source
from triage.connectors.sources import secrets_of
from triage.findings.models import Event

H1 = {"name": "hackerone", "kind": "hackerone", "secret_env": "KILN_SECRET"}


def secrets():
    return secrets_of(Source.objects.get())


def test_the_secret_may_be_set_only_where_the_server_runs(kiln, monkeypatch):
    assert "KILN_SECRET" in kiln.configure(sources=[H1])[1]
    assert secrets() == []
    monkeypatch.setenv("KILN_SECRET", "first")
    assert secrets() == ["first"]


def test_a_secret_is_stored_encrypted_and_shown_nowhere(kiln, monkeypatch):
    monkeypatch.setenv("KILN_SECRET", "hush-hush")
    lines = kiln.configure(sources=[H1])
    assert kiln.configure(sources=[H1]) == []
    monkeypatch.delenv("KILN_SECRET")
    assert secrets() == ["hush-hush"]
    assert "hush" not in str([lines, list(Source.objects.values()), list(Event.objects.values())])


def test_rotating_works_before_the_server_is_restarted(kiln, monkeypatch):
    for secret in ("first", "second"):
        monkeypatch.setenv("KILN_SECRET", secret)
        kiln.configure(sources=[H1])
    assert secrets() == ["second", "first"]
    monkeypatch.setenv("KILN_SECRET", "first")
    assert secrets() == ["second", "first"]


def test_a_rerun_moves_credentials_to_a_new_key(kiln, monkeypatch, settings):
    monkeypatch.setenv("KILN_SECRET", "first")
    kiln.configure(sources=[H1])
    monkeypatch.delenv("KILN_SECRET")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", [settings.SECRET_KEY]
    kiln.configure()
    settings.SECRET_KEY_FALLBACKS = []
    assert secrets() == ["first"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"secret": "x"}, "secret: keep it out of the file"),
        ({"secret_env": "my secret"}, "secret_env: must be the name of an environment variable"),
        ({"repository": "a/b"}, "repository: a source of kind hackerone has no such key"),
        ({"handle": "../x"}, "handle: must be letters"),
        ({"handle": ["x"]}, "handle: must be text"),
        ({"api_url": "https://me:pw@a.example"}, "api_url: must be an address"),
        ({"name": "github"}, "name: “github” is kept"),
        ({"name": "first"}, "name: “first” is given twice"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(kiln, keys, message):
    with pytest.raises(BadInput, match=rf"sources\[2\]\.{message}"):
        kiln.configure(sources=[H1 | {"name": "first"}, H1 | keys])
    assert not Source.objects.exists()
