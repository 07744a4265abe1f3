"""Signing in as a person would."""

import re
from urllib.parse import urlsplit

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value, yield_hotp_counters_from_time
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse

from triage.programs.accounts import password_set

PASSWORD = "glazed kiln at dawn"


def who(client):
    """The username that a client is signed in as, or ""."""
    return get_user(client).get_username()


def sign_in(username, password=PASSWORD, **headers):
    client = Client(**headers)
    client.last = client.post(reverse("account_login"), {"login": username, "password": password})
    return client


def signed_in(user):
    password_set(user=user, password=PASSWORD)
    return sign_in(user.username)


def passwords(password=PASSWORD):
    return {"password1": password, "password2": password}


def link_in(text):
    return urlsplit(re.search(r"https?://\S+", text)[0]).path


def code_for(secret):
    _, now, _ = yield_hotp_counters_from_time()
    return format_hotp_value(hotp_value(secret, now))


def turn_on_totp(client):
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    response = client.post(reverse("mfa_activate_totp"), {"code": code_for(secret)})
    assert response["Location"] == reverse("mfa_view_recovery_codes")
    return secret
