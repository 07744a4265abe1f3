import pytest
from django.db import IntegrityError
from django.urls import reverse

from tests.support.cast import APP
from triage.common.errors import Conflict
from triage.dedup.types import Candidate, Outcome
from triage.disclosure.models import View
from triage.findings.embargo import is_auto_embargoed, strictest
from triage.findings.matching import matcher
from triage.findings.merging import finding_merge
from triage.findings.models import Finding, Message, Report
from triage.workflows import duplicates, embargoes, verdicts
from triage.workflows.change import begin


def embargo(kiln, finding, *names):
    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=names or ["lead"])
    finding.refresh_from_db()
    return finding


def members(finding):
    return sorted(Finding.objects.get(pk=finding.pk).embargo_members.values_list("username", flat=True))


def sees(user, row):
    return type(row).objects.visible_to(user).filter(pk=row.pk).exists()


@pytest.fixture
def resembling(kiln, monkeypatch):
    """Submits a report that the engine scores at exactly `probability` against a finding."""

    def submit(finding, probability):
        member = str(finding.original_id)
        candidate = Candidate(finding.group, member, member, probability)
        with monkeypatch.context() as patch:
            patch.setattr(matcher, "outcome_for", lambda *_, **__: Outcome([candidate], None))
            return kiln.submit()

    return submit


def test_the_api_limits_a_finding_to_its_members_and_replaces_its_owner(kiln):
    finding = kiln.finding(asset=APP)
    url = f"/api/v1/programs/kiln/findings/{finding.pk}/"
    answer = kiln.api(kiln.app_reviewer).post(f"{url}embargo/", {"members": ["lead"]}, "application/json")

    assert answer.json() == {"id": finding.pk, "embargoed": True, "held": False, "members": ["lead"]}
    assert kiln.api(kiln.app_reviewer).get(url).status_code == 404
    assert kiln.api(kiln.app_reviewer).delete(f"{url}embargo/").status_code == 404
    assert Finding.objects.get().owner == kiln.lead
    assert kiln.api(kiln.lead).delete(f"{url}embargo/").json()["embargoed"] is False
    assert kiln.api(kiln.app_reviewer).get(url).status_code == 200


@pytest.mark.postgres
@pytest.mark.parametrize(
    "names", [[], ["nobody"], ["other-lead"], ["finance", "viewer"], "lead", None, ["\0"]]
)
def test_a_list_that_nobody_could_work_with_is_refused(kiln, other, names):
    finding = embargo(kiln, kiln.finding())
    url = reverse("api:finding-embargo", args=["kiln", finding.pk])
    assert kiln.api(kiln.lead).post(url, {"members": names}, "application/json").status_code == 400
    assert members(finding) == ["lead"]


def test_the_page_sets_and_lifts_an_embargo(kiln):
    finding, client = kiln.finding(), kiln.client(kiln.lead)
    url = reverse("finding-embargo", args=["kiln", finding.pk])
    assert "needs a reviewer or a lead" in client.post(url, {"members": ["viewer"]}).text
    assert "Under embargo" in client.post(url, {"members": ["lead"]}, follow=True).text
    client.post(reverse("embargo-lift", args=["kiln", finding.pk]))
    assert sees(kiln.viewer, finding)


def test_a_merge_keeps_the_stricter_list_and_its_undo_restores_both(kiln):
    narrow, wide = embargo(kiln, kiln.finding()), embargo(kiln, kiln.finding(), "lead", "api-reviewer")
    duplicates.merge(actor=kiln.lead, finding_id=narrow.pk, into_id=wide.pk)
    assert members(wide) == members(narrow) == ["lead"]
    duplicates.unmerge(actor=kiln.lead, merge_id=narrow.merges_out.get().pk)
    assert (members(narrow), members(wide)) == (["lead"], ["api-reviewer", "lead"])


def test_two_lists_never_narrow_to_people_who_cannot_triage(kiln):
    first = embargo(kiln, kiln.finding(), "api-reviewer", "viewer")
    second = embargo(kiln, kiln.finding(), "app-reviewer", "viewer")
    assert strictest([first, second]) == {kiln.reviewer.pk, kiln.viewer.pk}


@pytest.mark.parametrize(("probability", "hidden"), [(0.49, False), (0.5, True)])
def test_a_new_report_is_held_from_one_half(kiln, resembling, probability, hidden):
    report = resembling(embargo(kiln, kiln.finding()), probability)
    assert sees(kiln.reviewer, report) is not hidden
    assert is_auto_embargoed(report.finding) is hidden


def test_a_report_is_hidden_until_it_is_matched(kiln):
    embargo(kiln, kiln.finding())
    report = kiln.store()
    assert (sees(kiln.lead, report), sees(kiln.reviewer, report)) == (True, False)
    kiln.match()
    assert sees(kiln.reviewer, report)


@pytest.mark.postgres
def test_a_held_report_follows_the_list_and_can_be_released(kiln, resembling):
    secret = embargo(kiln, kiln.finding(), "lead", "api-reviewer")
    report = resembling(secret, 0.7)
    embargo(kiln, secret, "lead")
    assert members(report.finding) == ["lead"]
    client = kiln.client(kiln.lead)
    assert report.title in client.get(reverse("disclosure", args=["kiln"])).text

    client.post(reverse("report-release", args=["kiln", report.pk]))

    assert (sees(kiln.viewer, report), sees(kiln.viewer, secret)) == (True, False)


def test_releasing_a_linked_report_takes_it_out_and_leaves_the_embargo(kiln):
    secret = embargo(kiln, kiln.finding())
    copy = kiln.copy(secret)
    assert not sees(kiln.viewer, copy)
    answer = kiln.api(kiln.lead).post(reverse("api:report-release", args=["kiln", copy.pk]))
    assert answer.json()["finding"] == Report.objects.get(pk=copy.pk).finding_id != secret.pk
    assert (sees(kiln.viewer, copy), sees(kiln.viewer, secret)) == (True, False)
    with pytest.raises(Conflict, match="lift the embargo"):
        embargoes.release(actor=kiln.lead, report_id=secret.original_id)


def test_a_held_finding_that_absorbs_the_secret_is_no_longer_merely_held(kiln, resembling):
    secret = embargo(kiln, kiln.finding())
    report = resembling(secret, 0.7)
    duplicates.merge(actor=kiln.lead, finding_id=secret.pk, into_id=report.finding_id)
    embargoes.release(actor=kiln.lead, report_id=report.pk)
    assert not sees(kiln.viewer, secret.original)


def test_a_platforms_merge_of_the_secret_ends_a_hold_too(kiln, resembling):
    secret = embargo(kiln, kiln.finding())
    report = resembling(secret, 0.7)
    with begin(kiln.program.pk, quiet=True) as change:
        finding_merge(change, source=change.finding(secret.pk), target=change.finding(report.finding_id))
    embargoes.release(actor=kiln.lead, report_id=report.pk)
    assert not sees(kiln.viewer, secret.original)


def test_a_release_takes_no_unchecked_report_along(kiln, resembling):
    report = resembling(embargo(kiln, kiln.finding()), 0.7)
    copy = kiln.copy(report.finding)
    for either in (report, copy):
        with pytest.raises(Conflict, match="linked automatically"):
            embargoes.release(actor=kiln.lead, report_id=either.pk)
    duplicates.confirm(actor=kiln.lead, finding_id=report.finding_id, report_ids=[copy.pk])
    embargoes.release(actor=kiln.lead, report_id=report.pk)
    assert sees(kiln.viewer, copy)


@pytest.mark.postgres
def test_an_open_findings_history_tells_nothing_of_a_hidden_one(kiln):
    public, merged = kiln.finding(), embargo(kiln, kiln.finding())
    about = {"actor": kiln.lead, "reason": "The kernel flaw"}
    duplicates.merge(**about, finding_id=merged.pk, into_id=public.pk)
    duplicates.unmerge(actor=kiln.lead, merge_id=merged.merges_out.get().pk)
    _, split = duplicates.split(**about, finding_id=public.pk, report_ids=[kiln.copy(public).pk])
    embargo(kiln, split)

    def history(user):
        events = kiln.api(user).get("/api/v1/programs/kiln/events/", {"finding": public.pk}).json()["results"]
        return {event["action"]: event["reason"] for event in events}

    assert history(kiln.lead)["finding.absorbed"] == history(kiln.lead)["finding.split"] == about["reason"]
    assert "finding.opened" in history(kiln.viewer)
    assert about["reason"] not in history(kiln.viewer).values()


def test_a_duplicates_reply_cites_nothing(kiln):
    secret = embargo(kiln, kiln.finding())
    copy = kiln.copy(secret, confirm=True)
    verdicts.accept(actor=kiln.lead, finding_id=secret.pk, severity="high")
    reply = Message.objects.get(report=copy).body
    assert "duplicate" in reply
    assert not any(word in reply for word in ("R-", "F-", "2026", "high"))


def test_views_are_logged_under_embargo_only_and_for_good(kiln, transactional_db):
    finding = kiln.finding()
    page = reverse("finding-disclosure", args=["kiln", finding.pk])
    kiln.client(kiln.lead).get(page)
    embargo(kiln, finding, "lead", "viewer")
    kiln.client(kiln.viewer).get(page)

    log = kiln.api(kiln.lead).get(reverse("api:finding-views", args=["kiln", finding.pk])).json()["results"]

    assert [(view["user"], view["via"]) for view in log][:-1] == [("viewer", page)]
    with pytest.raises(IntegrityError, match="append-only"):
        View.objects.all().delete()
