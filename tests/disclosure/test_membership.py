"""Changing the team lets nobody into an embargo."""

import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from triage.common.errors import Conflict
from triage.findings.embargo import is_auto_embargoed
from triage.findings.models import Finding
from triage.programs.models import Membership, User
from triage.workflows import embargoes, members

REFUSAL = "no reviewer or lead"


@pytest.fixture
def secret(kiln):
    finding = kiln.finding()
    embargoes.embargo(actor=kiln.reviewer, finding_id=finding.pk, usernames=["api-reviewer", "finance"])
    return finding


def listed(finding):
    return set(finding.embargo_members.values_list("username", flat=True))


def member_id(user):
    return Membership.objects.get(user=user).pk


def hand_over(*arguments):
    call_command("hand_over", "--program", "kiln", *arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def test_no_road_removes_or_demotes_the_last_reviewer(kiln, secret):
    pk, page, api = member_id(kiln.reviewer), kiln.client(kiln.lead), kiln.api(kiln.lead)
    address = f"/api/v1/programs/kiln/members/{pk}/"
    with pytest.raises(Conflict) as in_file:
        kiln.configure(members=[{"username": "api-reviewer", "role": "viewer"}])
    answers = [
        str(in_file.value),
        page.post(reverse("settings-member-remove", args=["kiln", pk]), follow=True).text,
        page.post(reverse("settings-member", args=["kiln", pk]), {"role": "viewer"}, follow=True).text,
        api.delete(address).text,
        api.patch(address, {"role": "finance"}, "application/json").text,
    ]
    for answer in answers:
        assert REFUSAL in answer
        assert secret.reference not in answer
        assert secret.title not in answer
    assert Membership.objects.current().get(pk=pk).role == "reviewer"
    assert listed(secret) == {"api-reviewer", "finance"}


@pytest.mark.postgres
def test_with_a_colleague_on_it_a_member_leaves_and_does_not_return(kiln, secret):
    embargoes.embargo(actor=kiln.reviewer, finding_id=secret.pk, usernames=["api-reviewer", "app-reviewer"])
    members.remove(actor=kiln.lead, member_id=member_id(kiln.reviewer))
    kiln.configure(members=[{"username": "api-reviewer", "role": "reviewer"}])
    secret.refresh_from_db()
    assert (listed(secret), secret.owner) == ({"app-reviewer"}, kiln.app_reviewer)


def test_the_operator_hands_over_for_a_member_who_has_gone(kiln, secret):
    staffed = kiln.finding()
    embargoes.embargo(actor=kiln.lead, finding_id=staffed.pk, usernames=["api-reviewer", "lead"])
    for unfit in ("viewer", "api-reviewer"):
        with pytest.raises(CommandError, match="not a reviewer or lead"):
            hand_over("--leaving", "api-reviewer", "--to", unfit)
    assert secret.reference in hand_over("--leaving", "api-reviewer", "--to", "app-reviewer")
    members.remove(actor=kiln.lead, member_id=member_id(kiln.reviewer))
    secret.refresh_from_db()
    assert (listed(secret), listed(staffed)) == ({"app-reviewer", "finance"}, {"lead"})
    assert secret.owner == kiln.app_reviewer
    assert not is_auto_embargoed(secret)
    assert secret.events.filter(reason__contains="The operator added app-reviewer").exists()


def test_a_disabled_account_leaves_its_embargo_to_the_operator(kiln, secret):
    User.objects.filter(pk=kiln.reviewer.pk).update(is_active=False)
    members.remove(actor=kiln.lead, member_id=member_id(kiln.viewer))
    assert not Finding.objects.visible_to(kiln.lead).exists()
    hand_over("--to", "app-reviewer")
    assert Finding.objects.visible_to(kiln.app_reviewer).get().owner == kiln.app_reviewer
    assert "No embargo" in hand_over("--to", "lead")
