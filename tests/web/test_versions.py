"""Two people, A first and B on an older page."""

import pytest
from django.urls import reverse

from tests.support.accounts import signed_in
from tests.support.pages import form_with, forms_in, version_in
from triage.disclosure.models import Advisory
from triage.findings.models import Finding, Message
from triage.findings.routing.rules import Draft
from triage.findings.states import State
from triage.payouts.models import Award
from triage.payouts.movement import payee_of
from triage.programs.models import Invitation, Membership
from triage.workflows import duplicates, embargoes, members, messages, routing, verdicts
from triage.workflows.payouts import awards
from triage.workflows.payouts.payees import save_payee, share_payee

HTMX = {"HX-Request": "true", "HX-Target": "pane"}


class Tab:
    """One person's page, open since it was made."""

    def __init__(self, cast, user, name, *args):
        self.slug, self.client = cast.slug, cast.client(user)
        self.address = self.url(name, *args)
        self.page = self.client.get(self.address)
        self.version = version_in(self.page)

    def url(self, name, *args):
        return reverse(name, args=[self.slug, *args])

    def act(self, name, /, *args, **data):
        """As the desk's script sends it, taking the new version from a refusal."""
        answer = self.client.post(self.url(name, *args), data | {"page_version": self.version}, headers=HTMX)
        self.version = answer.get("Page-Version", self.version)
        return answer

    def save(self, field, **typed):
        """Send the form that has `field`. A refusal shows it again."""
        self.page = self.client.post(self.address, form_with(self.page, field) | typed)
        return self.page


@pytest.fixture
def finding(kiln):
    return kiln.finding(cwe=79)


@pytest.fixture
def b(kiln, finding):
    return Tab(kiln, kiln.lead, "finding", finding.pk)


def now(finding):
    return Finding.objects.get(pk=finding.pk)


def test_a_second_verdict_is_refused_with_the_severity_and_then_keeps_its_words(kiln, finding, b):
    changes = b.url("finding-changes", finding.pk)
    assert b.client.get(changes, headers={"Page-Version": b.version}).status_code == 204
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="critical")
    banner = b.client.get(changes, headers={"Page-Version": b.version})
    sent = {"state": "accepted", "severity": "low", "reason": "Needs a login.", "reply": "on"}
    refusal = b.act("finding-decide", finding.pk, **sent)
    assert (refusal.status_code, now(finding).severity) == (409, "critical")
    for text in (refusal.text, banner.text):
        assert "Set the state to accepted, critical" in text
        assert "api-reviewer" in text
    assert b.act("finding-decide", finding.pk, **sent).status_code == 303
    assert now(finding).severity == "low"
    assert finding.events.filter(reason="Needs a login.").count() == 1


@pytest.mark.parametrize(
    "verdict",
    [{"state": "accepted", "severity": "low"}, {"state": "spam"}, {"state": State.NEEDS_INFO.value}],
)
def test_a_reply_is_written_though_a_colleague_gave_the_same_verdict(kiln, finding, b, verdict):
    verdicts.decide(actor=kiln.reviewer, finding_id=finding.pk, message="A's words.", **verdict)
    sent = verdict | {"message": "B's words.", "reply": "on"}
    assert [b.act("finding-decide", finding.pk, **sent).status_code for _ in "12"] == [409, 303]
    assert finding.original.messages.filter(cancelled_at=None, kind="reply").latest("pk").body == "B's words."


def test_the_reason_for_a_verdict_that_holds_already_becomes_a_note(kiln, finding, b):
    verdicts.reject(actor=kiln.reviewer, finding_id=finding.pk, state="spam")
    codes = [
        b.act("finding-decide", finding.pk, state="spam", reason="A scanner.").status_code for _ in "123"
    ]
    assert codes == [409, 303, 409]
    assert Message.objects.get(kind="note").body == "A scanner."


def test_a_split_does_not_reverse_a_confirmation_unseen(kiln, finding):
    first, second = kiln.copy(finding), kiln.copy(finding)
    b = Tab(kiln, kiln.lead, "finding", finding.pk)
    duplicates.confirm(actor=kiln.reviewer, finding_id=finding.pk, report_ids=[first.pk])
    assert b.act("finding-confirm", finding.pk, report_ids=second.pk).status_code == 303
    b.version = version_in(b.client.get(b.address))
    third = kiln.copy(finding)
    duplicates.confirm(actor=kiln.reviewer, finding_id=finding.pk, report_ids=[third.pk])
    refusal = b.act("finding-split", finding.pk, report_ids=f"{first.pk} {third.pk}")
    assert f"{third}: Confirmed as a duplicate" in refusal.text
    assert now(finding).report_count == 4


def test_a_bulk_action_goes_by_the_list_and_not_by_its_dialog(kiln, finding):
    b = Tab(kiln, kiln.lead, "queue")
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="high")
    order = {"ids": finding.pk, "intent": "reject", "state": "spam"}
    b.version = version_in(b.act("bulk", **order))
    assert "Set the state to accepted, high" in b.act("bulk", commit="true", **order).text
    assert now(finding).state == "accepted"
    b.act("bulk", commit="true", **order)
    assert now(finding).state == "spam"


def test_routing_again_does_not_reverse_an_assignment_unseen(kiln, finding, b):
    verdicts.assign(actor=kiln.reviewer, finding_id=finding.pk, username="lead")
    page = b.client.post(b.url("reroute", finding.pk), {"page_version": b.version}, follow=True)
    assert "Assigned to lead (api-reviewer)" in page.text
    assert now(finding).owner == kiln.lead


def test_a_merge_rests_on_its_target_too(kiln, finding):
    target = kiln.finding()
    b = Tab(kiln, kiln.lead, "finding", finding.pk)
    verdicts.reject(actor=kiln.reviewer, finding_id=target.pk, state="spam")
    assert f"{target}: Set the state to spam" in b.act("finding-merge", finding.pk, into_id=target.pk).text
    assert not finding.original.messages.exists()


def test_what_does_not_bear_on_a_verdict_does_not_refuse_it(kiln, finding, b):
    kiln.copy(finding, severity="critical")
    verdicts.accept(actor=kiln.reviewer, finding_id=kiln.finding().pk, severity="low")
    messages.note(actor=kiln.reviewer, finding_id=finding.pk, body="Looks right.")
    assert (
        b.act("finding-decide", finding.pk, state="accepted", severity="low", reply="on").status_code == 303
    )


def test_a_reporters_edit_does(kiln, finding, b):
    report = finding.original
    kiln.store(
        report.title,
        f"{report.body} More.",
        external_id=report.external_id,
        reporter=report.reporter.handle,
        submitted_at=report.submitted_at,
    )
    assert f"{report}: Edited by its reporter" in b.act("finding-decide", finding.pk, state="spam").text


def test_a_note_follows_a_merge_and_is_added_once(kiln, finding, b):
    target = kiln.finding()
    duplicates.merge(actor=kiln.reviewer, finding_id=finding.pk, into_id=target.pk)
    assert [b.act("finding-note", finding.pk, body="Mine.").status_code for _ in "12"] == [303, 409]
    assert Message.objects.get(kind="note").finding == target


def test_details_change_only_what_was_touched_and_an_emptied_weakness_stays_empty(kiln, finding):
    b = Tab(kiln, kiln.lead, "finding-details", finding.pk)
    verdicts.describe(actor=kiln.reviewer, finding_id=finding.pk, title="A's title", tags=["ssrf"])
    sent = form_with(b.page, "cwe") | {"cwe": ""}
    assert [b.act("finding-describe", finding.pk, **sent).status_code for _ in "12"] == [409, 303]
    kiln.copy(finding, cwe=79, confirm=True)
    assert (now(finding).title, now(finding).cwe, now(finding).tags.get().name) == ("A's title", None, "ssrf")


def test_an_advisory_keeps_both_peoples_text(kiln, finding):
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    a, b = (Tab(kiln, user, "part-add", finding.pk, "advisory") for user in (kiln.reviewer, kiln.lead))
    assert a.save("summary", summary="A's summary").status_code == 302
    refusal = b.save("summary", details="B's\r\ndetails")
    assert "Drafted an advisory (api-reviewer)" in refusal.text
    assert form_with(refusal, "summary")["summary"] == ["A's summary"]
    assert b.save("summary").status_code == 302
    advisory = Advisory.objects.get()
    assert (advisory.summary, advisory.details.split()) == ("A's summary", ["B's", "details"])


def test_a_payees_old_address_does_not_come_back(kiln, finding):
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    who = {"actor": kiln.finance, "program": kiln.program, "reporter_id": finding.original.reporter_id}
    save_payee(**who, details={"name": "Ada", "email": "wrong@example.com"})
    b = Tab(kiln, kiln.finance, "payee", who["reporter_id"])
    save_payee(**who, details={"email": "right@example.com"})
    assert "Payee changed: email" in b.save("iban", country="DE").text
    b.save("iban")
    payee = payee_of(who["reporter_id"])
    assert (payee.name, payee.email, payee.country) == ("Ada", "right@example.com", "DE")


def test_a_shared_payee_changed_in_another_program_refuses_too(kiln, other):
    ours, theirs = (cast.finding() for cast in (kiln, other))
    other.configure(members=[{"username": "finance", "role": "finance"}])
    here, there = (
        {"actor": kiln.finance, "program": each.program, "reporter_id": each.original.reporter_id}
        for each in (ours, theirs)
    )
    save_payee(**here, details={"name": "Ada"})
    share_payee(**there, payee_id=payee_of(here["reporter_id"]).pk)
    b = Tab(kiln, kiln.finance, "payee", here["reporter_id"])
    save_payee(**there, details={"name": "Ada Lovelace"})
    refusal = b.save("iban", name="Ada L.").text
    assert "Payee changed: name" in refusal
    assert refusal.count("Saved meanwhile") == refusal.count("Saved meanwhile: Ada Lovelace") == 1


def test_a_mistake_in_a_form_does_not_renew_its_version(kiln):
    a, b = (Tab(kiln, kiln.lead, "settings") for _ in "ab")
    a.save("timezone", name="A's name")
    assert "valid choice" in b.save("timezone", name="B's name", timezone="Nowhere").text
    assert "changed while you had it open" in b.save("timezone", timezone="UTC").text


@pytest.mark.parametrize(
    "name", ["settings", "settings-bounties", "settings-deadlines", "settings-replies", "settings-matching"]
)
def test_a_form_sent_untouched_changes_nothing(kiln, name):
    kiln.configure(bounties={"low": "100", "high": "5000"})
    tab, before = Tab(kiln, kiln.lead, name), kiln.program.events.count()
    for attrs, fields in forms_in(tab.page):
        if "action" not in attrs:
            adds_a_row = fields.get("form") in (["campaign"], ["past"])  # Left empty, it is refused.
            assert tab.client.post(tab.address, fields).status_code == (200 if adds_a_row else 302)
    assert kiln.program.events.count() == before


def test_an_award_is_not_batched_or_held_unseen_and_the_reason_comes_back(kiln, finding):
    kiln.configure(bounties={"low": "100"})
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="low")
    award = Award.objects.get()
    b = Tab(kiln, kiln.finance, "award", award.pk)
    awards.approve(actor=kiln.lead, program=kiln.program, award_id=award.pk)
    save_payee(
        actor=kiln.finance,
        program=kiln.program,
        reporter_id=award.reporter_id,
        details={"name": "Ada", "email": "ada@example.com", "tax_form": "not_needed"},
    )
    for address, sent in [
        (b.url("batch-create"), {"all": "1", "provider": "paypal"}),
        (b.url("award-hold", award.pk), {"reason": "Check the address."}),
    ]:
        page = b.client.post(address, sent | {"page_version": b.version}, follow=True)
        assert f"Approved {award}" in page.text
    assert "Check the address." in page.text
    assert "Check the address." not in b.client.get(b.address).text
    assert Award.objects.get().state == "approved"


def test_a_rule_whose_member_was_removed_preselects_nobody(kiln):
    draft = Draft(name="Apps", to="app-reviewer", text=["app"])
    rule = routing.save_rule(actor=kiln.lead, program_id=kiln.program.pk, draft=draft)
    members.remove(actor=kiln.lead, member_id=Membership.objects.get(user=kiln.app_reviewer).pk)
    tab = Tab(kiln, kiln.lead, "rule", rule.pk)
    assert form_with(tab.page, "to")["to"] == [""]
    assert "This field is required" in tab.save("to").text
    routing.remove_rule(actor=kiln.lead, program_id=kiln.program.pk, rule_id=rule.pk)
    gone = tab.save("to", name="Typed too late")
    assert (gone.status_code, gone.context["typed"]) == (404, ["Typed too late"])


def test_a_reload_makes_no_second_token_or_invitation(kiln):
    client = signed_in(kiln.lead)
    for address, field, typed in [
        (reverse("account-token-new"), "days", {"name": "CI"}),
        (reverse("settings-members", args=["kiln"]), "role", {}),
    ]:
        sent = form_with(client.get(address), field) | typed
        assert ["data-copy" in client.post(address, sent).text for _ in "12"] == [True, False]
    assert (kiln.lead.api_tokens.count(), Invitation.objects.count()) == (1, 1)


def test_a_form_sent_after_the_session_ended_is_held_until_a_new_sign_in(kiln):
    b = Tab(kiln, kiln.lead, "settings")
    b.client.logout()
    assert b.save("timezone", name="Typed").status_code == 401
    b.client.force_login(kiln.lead)
    b.save("timezone")
    kiln.program.refresh_from_db()
    assert kiln.program.name == "Typed"


def test_a_version_tells_nothing_and_serves_only_its_reader(kiln, finding, b):
    secret = kiln.finding()
    other = Tab(kiln, kiln.reviewer, "finding", finding.pk)
    assert version_in(other.client.get(other.address)) != other.version
    embargoes.embargo(actor=kiln.lead, finding_id=secret.pk, usernames=["lead"])
    assert other.act("finding-assign", finding.pk, username="lead").status_code == 303
    other.version = b.version
    assert "out of date" in other.act("finding-note", finding.pk, body="Mine.").text


def test_the_api_takes_an_etag_in_if_match(kiln, finding):
    api, address = kiln.api(kiln.lead), f"/api/v1/programs/kiln/findings/{finding.pk}/"

    def accept(severity, **headers):
        return api.post(f"{address}accept/", {"severity": severity}, "application/json", headers=headers)

    read = api.get(address)["ETag"]
    verdicts.accept(actor=kiln.reviewer, finding_id=finding.pk, severity="critical")
    refusal = accept("low", if_match=read)
    assert (refusal.status_code, now(finding).severity) == (412, "critical")
    assert "accepted, critical (api-reviewer)" in refusal.json()["detail"]
    assert accept("low", if_match=f"W/{refusal['ETag']}").status_code == 200
    assert (accept("high").status_code, accept("medium", if_match="*").status_code) == (200, 200)
    token = f"/api/v1/tokens/{kiln.lead.api_tokens.get().pk}/"
    assert api.delete(token, headers={"If-Match": api.get("/api/v1/tokens/")["ETag"]}).status_code == 204


def test_a_refusal_excuses_only_what_it_named(kiln):
    finding, *targets = (kiln.finding() for _ in range(3))
    tab = Tab(kiln, kiln.lead, "finding", finding.pk)
    for target in targets:
        verdicts.reject(actor=kiln.reviewer, finding_id=target.pk, state="spam")
    answers = [tab.act("finding-merge", finding.pk, into_id=each.pk) for each in (*targets, targets[1])]
    assert [answer.status_code == 409 for answer in answers] == [True, True, False]
