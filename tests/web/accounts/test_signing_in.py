from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import PASSWORD, link_in, passwords, sign_in, signed_in, who
from triage.programs.admission import first_run_code
from triage.programs.credentials import link_create
from triage.programs.models import CacheEntry, Program, User


def later(**delta):
    return time_machine.travel(timezone.now() + timedelta(**delta))


def test_the_start_page_leads_to_the_sign_in_and_then_to_the_queue(kiln, client):
    assert client.get("/", follow=True).request["PATH_INFO"] == reverse("account_login")
    assert signed_in(kiln.viewer).get("/")["Location"] == reverse("queue", args=["kiln"])


def test_there_is_no_open_sign_up(db, client):
    assert client.get("/accounts/signup/").status_code == 404


@pytest.mark.postgres
def test_a_username_signs_in_whatever_its_case(kiln):
    signed_in(kiln.lead)
    assert who(sign_in("LEAD")) == "lead"


@pytest.mark.postgres
@pytest.mark.parametrize("username", ["lead", "nobody", "le\x00ad", "x" * 5000])
def test_a_wrong_password_or_name_does_not_sign_in(kiln, username):
    signed_in(kiln.lead)
    client = sign_in(username, "wrong")
    assert (client.last.status_code, who(client)) == (200, "")


def test_next_cannot_lead_off_the_site(kiln, client):
    signed_in(kiln.lead)
    sent = {"login": "lead", "password": PASSWORD, "next": "https://elsewhere.example/"}
    assert client.post(reverse("account_login"), sent)["Location"] == "/"


def test_five_failures_lock_an_account_for_five_minutes_from_any_address_or_port(kiln):
    signed_in(kiln.lead)
    for number in range(5):
        sign_in("Lead", "wrong", REMOTE_ADDR=f"192.0.2.{number}", HTTP_HOST=f"localhost:{8000 + number}")
    assert b"Too many failed attempts" in sign_in("lead").last.content
    assert who(signed_in(kiln.viewer)) == "viewer"
    with later(minutes=6):
        assert who(sign_in("lead")) == "lead"


@pytest.mark.postgres
def test_failures_are_counted_in_the_database_which_all_web_processes_share(kiln):
    signed_in(kiln.lead)
    for _ in range(5):
        sign_in("lead", "wrong")
    assert who(sign_in("lead")) == ""
    CacheEntry.objects.all().delete()
    assert who(sign_in("lead")) == "lead"


def test_one_address_cannot_guess_at_many_accounts(kiln):
    signed_in(kiln.lead)
    for number in range(20):
        sign_in(f"guess{number}", "wrong", HTTP_X_FORWARDED_FOR=f"192.0.2.{number}")
    assert who(sign_in("lead")) == ""
    assert who(sign_in("lead", REMOTE_ADDR="192.0.2.200")) == "lead"


def test_the_link_that_configure_prints_signs_in_once_and_asks_for_a_password(kiln, client):
    [line] = kiln.configure(members=[{"username": "new", "role": "viewer"}])
    link = link_in(line)
    assert client.head(link).status_code == 405
    assert b"Choose a password" in client.get(link, follow=True).content
    assert who(client) == "new"
    assert Client().get(link).status_code == 404
    client.post(reverse("account-password"), passwords())
    assert who(client) == who(sign_in("new")) == "new"


def test_a_link_expires(kiln, client):
    link = link_in(link_create(user=kiln.lead))
    with later(days=8):
        assert b"has expired" in client.get(link).content
    assert who(client) == ""


def test_choosing_a_password_ends_older_links(kiln, client):
    link = link_in(link_create(user=kiln.lead))
    signed_in(kiln.lead)
    assert client.get(link).status_code == 404


def test_the_link_command_lets_a_locked_out_user_replace_their_password(kiln, client):
    elsewhere = signed_in(kiln.lead)
    call_command("link", "lead", stdout=(printed := StringIO()))
    client.get(link_in(printed.getvalue()))
    client.post(reverse("account-password"), passwords("another long phrase"))
    assert who(sign_in("lead", "another long phrase")) == "lead"
    assert who(elsewhere) == ""


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (passwords("short one"), b"too short"),
        (passwords("123456789012345"), b"entirely numeric"),
        (passwords("api-reviewer"), b"too similar"),
        ({"password1": PASSWORD, "password2": "other"}, b"differ"),
    ],
)
def test_a_weak_or_mistyped_password_is_refused(kiln, sent, cause):
    assert cause in signed_in(kiln.reviewer).post(reverse("account-password"), sent).content


@pytest.mark.parametrize("page", ["account-password", "account-email", "account-token-new"])
def test_an_older_session_must_show_the_password_again(kiln, page):
    client, url = signed_in(kiln.lead), reverse(page)
    with later(minutes=11):
        sent = passwords("another long phrase") | {"email": "x@kiln.example", "name": "x", "days": 7}
        assert client.post(url, sent)["Location"] == f"{reverse('account_reauthenticate')}?next={url}"
        assert "another long phrase" not in str(dict(client.session))
        client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
        assert client.get(url).status_code == 200


def reset_link(email, mailoutbox, **headers):
    mailoutbox.clear()
    response = Client(**headers).post(reverse("account_reset_password"), {"email": email})
    assert response["Location"] == reverse("account_reset_password_done")
    return mailoutbox[0].body if mailoutbox else None


def test_a_password_is_reset_by_a_mailed_link_that_works_once(kiln, client, mailoutbox, settings):
    letter = reset_link("Lead@kiln.example", mailoutbox, HTTP_HOST="localhost:6666")
    assert f"{settings.BOUNTY_URL}/accounts/" in letter
    form = client.get(link_in(letter))["Location"]
    assert b"Sign in" in client.post(form, passwords(), follow=True).content
    assert who(sign_in("lead")) == "lead"
    assert b"no longer works" in Client().get(link_in(letter)).content


def test_an_unknown_address_gets_the_same_page_and_no_mail(kiln, mailoutbox):
    assert reset_link("nobody@kiln.example", mailoutbox) is None


def test_an_old_address_can_no_longer_reset_the_password(
    kiln, mailoutbox, django_capture_on_commit_callbacks
):
    client = signed_in(kiln.lead)
    earlier = reset_link("lead@kiln.example", mailoutbox)
    with django_capture_on_commit_callbacks(execute=True):
        client.post(reverse("account-email"), {"email": "New@kiln.example"})
    assert (mailoutbox[-1].to, mailoutbox[-1].subject) == (
        ["lead@kiln.example"],
        "Your Bounty Triage address was changed",
    )
    assert b"no longer works" in Client().get(link_in(earlier)).content
    assert reset_link("lead@kiln.example", mailoutbox) is None
    assert "account lead" in reset_link("new@kiln.example", mailoutbox)


def test_without_mail_the_reset_page_names_the_command(db, client, settings):
    settings.BOUNTY_SENDS_MAIL = False
    assert b"bounty link" in client.get(reverse("account_reset_password")).content


FIRST = {
    "username": "founder",
    "name": "Kiln",
    "slug": "kiln",
    "currency": "EUR",
    "timezone": "Europe/Berlin",
}


def test_the_first_run_needs_the_printed_code_and_happens_once(db, client):
    assert reverse("first-run").encode() in client.get(reverse("account_login")).content
    code, sent = first_run_code(), FIRST | passwords()
    refused = client.post(reverse("first-run"), sent | {"code": "AAAA-AAAA-AAAA-AAAA"})
    assert b"not the code" in refused.content
    assert not User.objects.exists()

    assert client.post(reverse("first-run"), sent | {"code": code.lower()}, follow=True).status_code == 200
    program = Program.objects.get()
    assert (who(client), program.currency, program.memberships.get().role) == ("founder", "EUR", "lead")
    assert first_run_code() is None
    again = sent | {"code": code, "username": "second", "slug": "second"}
    assert Client().post(reverse("first-run"), again).status_code == 404


def test_the_first_run_code_depends_on_the_secret_key(db, settings):
    before = first_run_code()
    settings.SECRET_KEY = "another"
    assert first_run_code() != before
