from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import signed_in
from triage.programs.models import ApiToken


def status_with(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/v1/programs/kiln/").status_code


def new_token(client):
    return client.post(reverse("account-token-new"), {"name": "CI", "days": 30}).context["secret"]


def test_a_token_is_shown_once_and_kept_only_as_a_hash(kiln):
    client = signed_in(kiln.viewer)
    secret = new_token(client)
    assert status_with(secret) == 200
    assert secret[3:] not in str(list(ApiToken.objects.values())) + client.get(reverse("account-tokens")).text


def test_a_token_expires_and_notes_its_use(kiln):
    secret, start = new_token(signed_in(kiln.viewer)), timezone.now()
    with time_machine.travel(start + timedelta(days=29)):
        assert status_with(secret) == 200
    with time_machine.travel(start + timedelta(days=31)):
        assert status_with(secret) == 401
    assert round((ApiToken.objects.get().active_at - start) / timedelta(days=1)) == 29


def test_a_token_is_revoked_on_its_page_or_through_the_api(kiln):
    client = signed_in(kiln.viewer)
    first, second = new_token(client), new_token(client)
    one, two = ApiToken.objects.order_by("pk")
    client.post(reverse("account-token-revoke", args=[one.pk]))
    assert (status_with(first), status_with(second)) == (401, 200)
    assert kiln.api(kiln.viewer).delete(f"/api/v1/tokens/{two.pk}/").status_code == 204
    assert status_with(second) == 401


def test_the_api_lists_only_ones_own_tokens(kiln):
    new_token(signed_in(kiln.lead))
    assert [token["name"] for token in kiln.api(kiln.viewer).get("/api/v1/tokens/").json()["results"]] == [""]


@pytest.mark.parametrize("secret", ["", "bt_wrong", "é" * 50])
def test_a_wrong_token_is_refused(kiln, secret):
    assert status_with(secret) == 401


def test_the_command_prints_the_token_and_nothing_else(kiln):
    call_command("token", "lead", stdout=(printed := StringIO()))
    [secret] = printed.getvalue().splitlines()
    assert status_with(secret) == 200


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["nobody"], "no user"), (["lead", "--days", "9" * 20], "1 to 730 days")]
)
def test_the_command_names_a_mistake(kiln, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("token", *arguments)
