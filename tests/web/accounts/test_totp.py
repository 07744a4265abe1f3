from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.urls import reverse

from tests.support.accounts import code_for, link_in, sign_in, signed_in, turn_on_totp, who
from triage.programs.credentials import link_create

SETTINGS = "/p/kiln/settings/"


@pytest.fixture
def secret(kiln):
    return turn_on_totp(signed_in(kiln.lead))


def with_code(client, code):
    client.last = client.post(reverse("mfa_authenticate"), {"code": code})
    return client


def test_the_password_alone_no_longer_signs_in(secret):
    client = sign_in("lead")
    assert who(client) == who(with_code(client, "0000000")) == ""
    assert who(with_code(client, code_for(secret))) == "lead"


def test_a_code_works_once(secret):
    code = code_for(secret)
    assert [who(with_code(sign_in("lead"), code)) for _ in range(2)] == ["lead", ""]


def test_guessing_codes_is_throttled(secret):
    for _ in range(5):
        with_code(sign_in("lead"), "0000000")
    assert who(with_code(sign_in("lead"), code_for(secret))) == ""


def test_a_recovery_code_works_once(kiln):
    turn_on_totp(client := signed_in(kiln.lead))
    code = client.get(reverse("mfa_view_recovery_codes")).context["unused_codes"][0]
    assert [who(with_code(sign_in("lead"), code)) for _ in range(2)] == ["lead", ""]


def test_a_sign_in_link_does_not_skip_the_code(kiln, secret, client):
    assert client.get(link_in(link_create(user=kiln.lead)))["Location"] == reverse("mfa_authenticate")
    assert who(client) == ""
    assert with_code(client, code_for(secret)).last["Location"] == reverse("account-password")


def test_the_operator_can_reset_a_lost_authenticator(secret, client):
    call_command("link", "lead", "--reset-totp", stdout=(printed := StringIO()))
    client.get(link_in(printed.getvalue()))
    assert who(client) == "lead"


def test_the_secret_is_stored_encrypted_and_a_lost_key_is_named(secret, settings):
    assert secret not in str(list(Authenticator.objects.values_list("data")))
    settings.SECRET_KEY = "another"
    assert b"BOUNTY_OLD_SECRET_KEYS" in with_code(sign_in("lead"), code_for(secret)).last.content


def test_the_secret_follows_a_change_of_key(kiln, secret, settings):
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another"
    kiln.configure()
    settings.SECRET_KEY_FALLBACKS = []
    assert who(with_code(sign_in("lead"), code_for(secret))) == "lead"


def test_a_program_can_keep_out_pages_and_tokens_until_it_is_set_up(kiln, other):
    other.configure(members=[{"username": "lead", "role": "lead"}])
    client, api = signed_in(kiln.lead), kiln.api(kiln.lead)
    kiln.configure(require_totp=True)

    def statuses():
        return client.get(SETTINGS).status_code, api.get("/api/v1/programs/kiln/").status_code

    assert statuses() == (403, 403)
    assert reverse("mfa_activate_totp").encode() in client.get(SETTINGS).content
    assert client.get("/p/other/settings/").status_code == 200
    turn_on_totp(client)
    assert statuses() == (200, 200)
    client.post(reverse("mfa_deactivate_totp"))
    assert statuses() == (403, 403)
