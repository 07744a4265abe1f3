import socket
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import link_in, passwords, sign_in, signed_in, who
from tests.support.cast import API
from triage.common.errors import BadInput
from triage.programs.models import Invitation, User
from triage.workflows import members

TEAM = "/p/kiln/settings/members/"


def invite(kiln, **sent):
    response = kiln.client(kiln.lead).post(TEAM, {"role": "reviewer"} | sent)
    link = response.context["invited"].link
    assert link in response.text
    return link_in(link), response


def join(link, username="new"):
    client = Client()
    client.last = client.post(link, {"username": username} | passwords())
    return client


@pytest.mark.postgres
def test_a_mailed_invitation_makes_an_account_with_its_role_and_assets_once(kiln, mailoutbox):
    link, _ = invite(kiln, email="new@kiln.example", assets=[API])
    assert (mailoutbox[0].to, link_in(mailoutbox[0].body)) == (["new@kiln.example"], link)
    assert "Join Kiln" in Client().get(link).text
    assert who(join(link)) == who(sign_in("new")) == "new"
    member = kiln.program.memberships.get(user__username="new")
    assert (member.role, member.assets.get().name) == ("reviewer", API)
    assert join(link, "second").last.status_code == 404


def test_without_mail_the_lead_passes_the_link_on(kiln, mailoutbox, settings):
    settings.BOUNTY_SENDS_MAIL = False
    link, response = invite(kiln, email="new@kiln.example")
    assert ("Send them this link" in response.text, mailoutbox) == (True, [])
    assert who(join(link)) == "new"


def test_mail_that_fails_is_reported_and_the_link_still_works(kiln, settings):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        link, response = invite(kiln, email="new@kiln.example")
    assert "could not be sent" in response.text
    assert who(join(link)) == "new"


def test_a_line_break_in_the_programs_name_stays_out_of_the_headers(kiln, mailoutbox):
    kiln.configure(name="Kiln\n\nBcc: x@elsewhere.example")
    invite(kiln, email="new@kiln.example")
    assert mailoutbox[0].subject == "Join Kiln Bcc: x@elsewhere.example on Bounty Triage"


def test_someone_with_an_account_joins_by_pressing_the_button(kiln, other):
    link, _ = invite(kiln)
    client = signed_in(other.lead)
    client.get(link)
    assert client.get("/api/v1/programs/kiln/").status_code == 404
    client.post(link)
    assert client.get("/api/v1/programs/kiln/").status_code == 200


@pytest.mark.parametrize("username", ["other-lead", "OTHER-LEAD", "оther-lead"])
def test_inviting_another_programs_member_never_opens_their_account(kiln, other, username):
    link, _ = invite(kiln, email=other.lead.email)
    assert who(join(link, username)) == ""
    other.lead.refresh_from_db()
    assert not other.lead.has_usable_password()
    assert other.lead.memberships.count() == 1
    assert join(link, "impostor").get("/api/v1/programs/other/").status_code == 404


def test_a_name_taken_through_an_invitation_does_not_slip_into_another_programs_file(kiln, other):
    join(invite(kiln)[0], "auditor")
    auditor = {"username": "auditor", "role": "viewer"}
    with pytest.raises(BadInput, match="invited to kiln chose the name auditor"):
        other.configure(members=[auditor])
    assert kiln.configure(members=[auditor]) == ["member auditor: role reviewer → viewer"]
    assert "added as viewer" in other.configure(members=[auditor | {"same_person": True}])[0]


def test_a_member_cannot_change_their_role_with_an_invitation(kiln):
    link, _ = invite(kiln, role="lead")
    assert kiln.client(kiln.viewer).post(link).status_code == 409
    assert kiln.viewer.memberships.get().role == "viewer"


def test_an_invitation_ends_when_withdrawn_replaced_or_old(kiln):
    withdrawn, _ = invite(kiln)
    kiln.client(kiln.lead).post(
        reverse("settings-invitation-withdraw", args=["kiln", Invitation.objects.get().pk])
    )
    replaced, _ = invite(kiln, email="new@kiln.example")
    old, _ = invite(kiln, email="NEW@kiln.example")
    assert [Client().get(link).status_code for link in (withdrawn, replaced, old)] == [404, 404, 200]
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert join(old).last.status_code == 404
    assert User.objects.count() == 5


def test_a_lead_who_leaves_takes_their_invitations_along(kiln):
    link, _ = invite(kiln, role="lead")
    members.edit(actor=kiln.lead, member_id=kiln.viewer.memberships.get().pk, role="lead")
    members.remove(actor=kiln.viewer, member_id=kiln.lead.memberships.get().pk)
    assert Client().get(link).status_code == 404


def test_the_api_invites_lists_and_withdraws(kiln):
    api, url = kiln.api(kiln.lead), "/api/v1/programs/kiln/invitations/"
    made = api.post(url, {"role": "finance", "email": "new@kiln.example"}, "application/json").json()
    assert made["mailed"]
    assert api.get(url).json()["results"] == [made["invitation"]]
    assert api.delete(f"{url}{made['invitation']['id']}/").status_code == 204
    assert Client().get(link_in(made["link"])).status_code == 404
