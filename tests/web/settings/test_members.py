import threading

import pytest
from django.db import connection
from django.urls import reverse

from tests.support.accounts import signed_in
from tests.support.cast import API, APP
from triage.common.errors import BadInput, TriageError
from triage.findings.models import Event
from triage.programs.access import Right
from triage.programs.models import Membership, User
from triage.workflows import members, verdicts


def member_id(user):
    return user.memberships.get(program__slug="kiln").pk


def post(kiln, page, user, **sent):
    return kiln.client(kiln.lead).post(reverse(page, args=["kiln", member_id(user)]), sent)


def test_a_lead_changes_a_role_and_assets_and_it_is_recorded(kiln):
    post(kiln, "settings-member", kiln.viewer, role="reviewer", assets=[APP], email="mine@elsewhere.example")
    member = Membership.objects.get(user=kiln.viewer)
    assert (member.role, member.assets.get().name, member.user.email) == (
        "reviewer",
        APP,
        "viewer@kiln.example",
    )
    event = Event.objects.get(action="member.changed")
    assert (event.actor, event.data["role"]) == (kiln.lead, "reviewer")


def test_the_api_changes_only_what_is_given(kiln):
    url = f"/api/v1/programs/kiln/members/{member_id(kiln.reviewer)}/"
    sent = {"role": "lead", "email": "mine@elsewhere.example"}
    member = kiln.api(kiln.lead).patch(url, sent, "application/json").json()
    assert (member["role"], member["assets"], member["email"]) == ("lead", [API], "api-reviewer@kiln.example")


WAYS_OUT = {
    "removed": lambda kiln: post(kiln, "settings-member-remove", kiln.reviewer),
    "by API": lambda kiln: kiln.api(kiln.lead).delete(
        f"/api/v1/programs/kiln/members/{member_id(kiln.reviewer)}/"
    ),
    "demoted": lambda kiln: post(kiln, "settings-member", kiln.reviewer, role="viewer"),
    "by file": lambda kiln: kiln.configure(members=[{"username": "api-reviewer", "role": "finance"}]),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_a_reviewer_who_stops_reviewing_hands_their_findings_on(kiln, way):
    theirs, chosen = kiln.finding(asset=API), kiln.finding(asset=API)
    verdicts.assign(actor=kiln.lead, finding_id=chosen.pk, username="lead")
    assert theirs.owner == kiln.reviewer
    WAYS_OUT[way](kiln)
    theirs.refresh_from_db()
    chosen.refresh_from_db()
    assert (theirs.owner, chosen.owner) == (kiln.app_reviewer, kiln.lead)


def test_a_removed_members_session_and_token_stop_at_once(kiln):
    client, api = kiln.client(kiln.reviewer), kiln.api(kiln.reviewer)
    post(kiln, "settings-member-remove", kiln.reviewer)
    assert [caller.get("/api/v1/programs/kiln/").status_code for caller in (client, api)] == [404, 404]
    assert "not in any program" in client.get("/", follow=True).text


def test_the_last_lead_can_neither_leave_nor_step_down(kiln):
    assert "needs a lead" in post(kiln, "settings-member", kiln.lead, role="viewer").text
    post(kiln, "settings-member-remove", kiln.lead)
    assert (
        kiln.api(kiln.lead).delete(f"/api/v1/programs/kiln/members/{member_id(kiln.lead)}/").status_code
        == 409
    )
    with pytest.raises(BadInput, match="at least one member"):
        kiln.configure(members=[{"username": "lead", "role": "viewer"}])
    assert Membership.objects.having(Right.MANAGE).get().user == kiln.lead


def test_one_file_can_hand_the_lead_over(kiln):
    kiln.configure(members=[{"username": "lead", "role": "viewer"}, {"username": "Viewer", "role": "lead"}])
    assert Membership.objects.having(Right.MANAGE).get().user == kiln.viewer


def test_two_leads_who_leave_at_once_leave_one_behind(transactional_db, kiln):
    members.edit(actor=kiln.lead, member_id=member_id(kiln.viewer), role="lead")
    together, refusals = threading.Barrier(2), []

    def leave(user):
        together.wait()
        try:
            members.remove(actor=user, member_id=member_id(user))
        except TriageError as error:
            refusals.append(error)
        finally:
            connection.close()

    threads = [threading.Thread(target=leave, args=[user]) for user in (kiln.lead, kiln.viewer)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(refusals), Membership.objects.having(Right.MANAGE).count()) == (1, 1)


def test_one_programs_file_cannot_redirect_the_mail_of_anothers_member(kiln, other):
    with pytest.raises(BadInput, match=r"members\[1\].email: other-lead is also a member of other"):
        kiln.configure(members=[{"username": "other-lead", "role": "viewer", "email": "me@kiln.example"}])
    assert other.lead.memberships.count() == 1


def test_a_file_prints_no_link_to_an_account_that_is_in_use(kiln, other):
    signed_in(other.lead)
    assert kiln.configure(members=[{"username": "other-lead", "role": "viewer"}]) == [
        "member other-lead: added as viewer, with the account that they have in other, signs in as before"
    ]


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([{"username": "a", "role": "viewer"}, {"username": "A", "role": "lead"}], r"members\[2\].username"),
        ([{"username": "a", "role": "viewer", "assets": ["none"]}], r"members\[1\].assets: .* “none”"),
    ],
)
def test_a_mistake_among_the_members_names_its_key(kiln, given, cause):
    with pytest.raises(BadInput, match=cause):
        kiln.configure(members=given)
    assert User.objects.count() == 5
