"""Sharing a payee, and what the second person sees and decides."""

import pytest
from django.urls import reverse

from tests.support.money import Bank
from tests.support.pages import form_with
from triage.common.errors import Conflict, Forbidden, NotFound, Stale
from triage.findings.models import Event
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.payouts.payee_listing import held_payees, payees_found, pending_changes
from triage.workflows import embargoes, reporters
from triage.workflows.erasure import erase
from triage.workflows.payouts.payees import (
    release_payee,
    release_payees,
    save_payee,
    share_payee,
    turn_down_payees,
    unshare_payee,
)

API = "/api/v1/programs/kiln"
ADA = {"name": "Ada Finch", "email": "ada@example.com", "iban": "DE89370400440532013000"}


@pytest.fixture
def finch(bank):
    return bank.payee(bank.approved(reporter="finch"), **ADA)


@pytest.fixture
def wren(bank):
    return bank.approved("low", reporter="wren")


def url(name, *args):
    return reverse(name, args=["kiln", *args])


def states(bank):
    return [award.state for award in bank.live()]


def pending(user, cast):
    return pending_changes(user, cast.program, held_payees(user, cast.program))


def held():
    return dict(Payee.objects.filter(held=True).values_list("pk", "version"))


def share(bank, award, *, like):
    share_payee(**bank.finance, reporter_id=award.reporter_id, payee_id=payee_of(like.reporter_id).pk)


def link(cast, main, other):
    reporters.link(actor=cast.lead, reporter_id=main.reporter_id, other_id=other.reporter_id, reason="Same")


def test_a_lead_sees_the_released_value_beside_the_latest_and_nothing_else(kiln, bank, finch):
    bank.payee(finch, email="typo@example.com")
    bank.payee(finch, email="new@example.com", tax_form="cleared")
    lead = kiln.client(kiln.lead)
    for page in (lead.get(url("award", finch.pk)).text, lead.get(url("payee-changes")).text):
        assert "<del>ada@example.com</del> → <ins>new@example.com</ins>" in page
        assert "<del>Missing</del> → <ins>Cleared</ins>" in page
        assert not any(word in page for word in ("typo@", ADA["name"], ADA["iban"]))
    (change,) = kiln.api(kiln.lead).get(f"{API}/payees/changes/").json()["results"]
    assert change["edits"][0] == {"field": "email", "old": "ada@example.com", "new": "new@example.com"}
    assert (change["waiting"], change["changed_by"]) == ("10000.00", ["finance"])
    assert "example.com" not in kiln.client(kiln.reviewer).get(url("award", finch.pk)).text
    assert "example.com" not in str([list(model.objects.values()) for model in (Payee, Event)])

    lead.post(url("payee-changes-release"), form_with(lead.get(url("award", finch.pk)), "seen"))
    assert (states(bank), Payee.objects.get().sealed_released) == (["approved"], "")


@pytest.mark.postgres
def test_turning_a_change_down_restores_the_details_under_a_new_key_too(kiln, bank, finch, settings):
    bank.payee(finch, email="thief@example.com", iban="", is_company=True)
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another key"
    kiln.configure()
    settings.SECRET_KEY_FALLBACKS = []
    seen = held()

    turn_down_payees(**bank.lead, versions=seen)
    payee = Payee.objects.get()
    assert (payee.personal, payee.is_company, payee.changed_by.count()) == (ADA, False, 0)
    assert states(bank) == ["approved"]
    with pytest.raises(Stale, match="payee of finch"):
        release_payees(**bank.lead, versions=seen)


def test_a_release_is_not_turned_down_and_a_hold_by_hand_outlasts_it(bank, finch):
    bank.move(finch, "hold")
    bank.payee(finch, email="new@example.com")
    seen = held()
    assert [release_payees(**bank.lead, versions=seen) for _ in range(2)] == [1, 0]
    with pytest.raises(Conflict, match="released that change already"):
        turn_down_payees(**bank.finance, versions=seen)
    assert (states(bank), Payee.objects.get().email) == (["held"], "new@example.com")


def test_typing_the_released_value_again_ends_the_hold(bank, finch):
    bank.payee(finch, email="typo@example.com")
    bank.payee(finch, email=ADA["email"])
    assert (states(bank), held()) == (["approved"], {})


def test_a_payee_held_with_no_kept_details_can_be_released_but_not_turned_down(kiln, bank, finch):
    Payee.objects.update(held=True)
    bank.payee(finch, email="new@example.com")
    assert "<i>not known</i></del> → <ins>new@" in kiln.client(kiln.lead).get(url("award", finch.pk)).text
    with pytest.raises(Conflict, match="were not kept"):
        turn_down_payees(**bank.lead, versions=held())
    assert release_payees(**bank.lead, versions=held()) == 1


def test_erasure_takes_the_released_details_too(kiln, bank, finch):
    bank.payee(finch, email="new@example.com")
    erase(program=kiln.program, handle="finch")
    assert list(Payee.objects.values_list("sealed_details", "sealed_released", "held")) == [("", "", False)]
    assert states(bank) == ["approved"]


def test_a_payee_is_chosen_by_name_and_then_says_whom_it_stands_for(kiln, bank, finch, wren):
    finance, target = kiln.client(kiln.finance), url("payee-share", wren.reporter_id)
    address = f"{target}?id={payee_of(finch.reporter_id).pk}"
    assert address in finance.get(url("payee", wren.reporter_id), {"find": "ada f"}).text
    asking = finance.get(address)
    assert all(
        words in asking.text for words in ("Pay wren through Ada Finch?", "finch (hackerone)", "$500.00")
    )
    assert payee_of(wren.reporter_id) is None

    finance.post(target, form_with(asking, "version"))
    assert "Shared with wren (hackerone)" in finance.get(url("payees")).text
    assert "money of <strong>wren (hackerone)" in finance.get(url("payee", finch.reporter_id)).text
    names = kiln.api(kiln.finance).get(f"{API}/reporters/{wren.reporter_id}/payee/").json()["stands_for"]
    assert [each["reporter"] for each in names["reporters"]] == ["finch", "wren"]
    page = kiln.client(kiln.lead).get(url("award", wren.pk)).text
    assert "<strong>wren (hackerone)</strong> now goes to the payee of <strong>finch (hackerone)" in page
    assert ("$10,500.00" in page, "Ada" in page) == (True, False)

    turn_down_payees(**bank.lead, versions=held())
    assert (payee_of(wren.reporter_id), states(bank)) == (None, ["approved", "approved"])


def test_sharing_is_refused_if_the_payee_changed_since_it_was_shown(bank, finch, wren):
    payee = payee_of(finch.reporter_id)
    bank.payee(finch, email="new@example.com")
    with pytest.raises(Stale):
        share_payee(**bank.finance, reporter_id=wren.reporter_id, payee_id=payee.pk, version=payee.version)


def test_one_person_cannot_redirect_money_by_unsharing(kiln, bank, finch, wren):
    share(bank, wren, like=finch)
    release_payees(**bank.lead, versions=held())
    answer = kiln.api(kiln.finance).post(f"{API}/reporters/{wren.reporter_id}/payee/unshare/").json()
    assert (answer["email"], payee_of(finch.reporter_id).personal) == ("", ADA)
    with pytest.raises(Conflict, match="shares a payee with nobody"):
        unshare_payee(**bank.finance, reporter_id=finch.reporter_id)

    share(bank, wren, like=finch)
    turn_down_payees(**bank.finance, versions=held())
    bank.payee(wren, email="mine@example.com")
    assert states(bank) == ["approved", "held"]


def test_unsharing_a_main_identity_leaves_the_others_where_they_are(kiln, bank, finch, wren):
    link(kiln, finch, wren)
    release_payees(**bank.finance, versions=held())
    unshare_payee(**bank.finance, reporter_id=finch.reporter_id)
    assert [payee_of(each.reporter_id).email for each in (finch, wren)] == ["", ADA["email"]]


def test_a_link_shows_who_is_new_and_can_be_turned_down(kiln, bank, finch, wren):
    link(kiln, finch, wren)
    release_payees(**bank.finance, versions=held())
    owl = bank.approved("low", reporter="owl")
    link(kiln, finch, owl)
    (change,) = pending(kiln.lead, kiln)
    assert (str(change.joined), change.edits, change.may_release) == ("owl (hackerone)", [], False)

    turn_down_payees(**bank.finance, versions=held())
    assert [payee_of(each.reporter_id).email for each in (wren, owl)] == [ADA["email"], ""]
    assert states(bank) == ["approved"] * 3


def test_an_unlinked_identity_no_longer_waits(kiln, bank, finch, wren):
    link(kiln, finch, wren)
    reporters.unlink(actor=kiln.lead, reporter_id=wren.reporter_id, reason="Mistaken")
    assert bank.live()[1].state == "approved"


def test_turning_a_share_down_does_not_let_a_link_through_unreleased(kiln, bank, finch, wren):
    owl = bank.payee(bank.approved("low", reporter="owl"))
    share(bank, wren, like=finch)
    link(kiln, owl, wren)
    turn_down_payees(**bank.lead, versions=held())
    assert payee_of(wren.reporter_id).email == ""


def test_an_embargo_hides_a_reporter_their_payee_and_their_amounts(kiln, bank, finch, wren):
    hidden = bank.payee(bank.approved("medium", reporter="zebrafish"))
    share(bank, wren, like=finch)
    bank.payee(hidden, email="zebra@example.com")
    for award in (wren, hidden):
        embargoes.embargo(actor=kiln.lead, finding_id=award.report.finding_id, usernames=["api-reviewer"])

    (change,) = pending(kiln.lead, kiln)
    assert (str(change.names), change.waiting) == (
        "finch (hackerone) and 1 other whom you cannot see",
        1_000_000,
    )
    finance = kiln.client(kiln.finance)
    for address in (
        url("payee", finch.reporter_id),
        url("payees"),
        url("payees") + "?csv",
        url("payee-changes"),
    ):
        assert not any(word in finance.get(address).text for word in ("wren", "zebra"))
    assert payees_found(kiln.finance, "zebra") == payees_found(kiln.finance, "wren") == []
    with pytest.raises(NotFound):
        share(bank, finch, like=hidden)
    with pytest.raises(Stale, match="no longer this program's"):
        release_payees(**bank.lead, versions=held())


def test_a_lead_of_one_program_sees_no_values_of_a_payee_that_two_pay(kiln, other, bank, finch):
    elsewhere = Bank(other)
    theirs = elsewhere.approved(reporter="stranger")
    other.configure(members=[{"username": "finance", "role": "finance"}])
    there = {"actor": kiln.finance, "program": other.program, "reporter_id": theirs.reporter_id}
    share_payee(**there, payee_id=Payee.objects.get().pk)
    save_payee(**there, details={"email": "new@example.com"})

    page = kiln.client(kiln.lead).get(url("payee-changes")).text
    assert not any(word in page for word in ("example.com", "stranger"))
    with pytest.raises(Forbidden, match="same role in both"):
        release_payee(**bank.lead, reporter_id=finch.reporter_id)

    other.configure(members=[{"username": "lead", "role": "lead"}])
    (change,) = pending(kiln.lead, kiln)
    assert change.unpaid == [(kiln.program, 1_000_000), (other.program, 1_000_000)]
    turn_down_payees(**bank.lead, versions=held())
    assert (payee_of(theirs.reporter_id), states(bank) + states(elsewhere)) == (None, ["approved"] * 2)
