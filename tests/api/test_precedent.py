"""Precedent and “Others like this”, as a script sees them."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import START
from tests.support.intake import ingest
from tests.support.precedent import HEADER_REASON, HEADERS, INJECTIONS, accept, reject, separate, states
from tests.support.stacking import no_automatic_links, stack
from triage.dedup.precedent import Precedent, Verdict
from triage.disclosure.models import View
from triage.findings.models import Finding, Match, Message, RejectionReason, Report, Stack
from triage.findings.precedent import cases
from triage.workflows import duplicates, embargoes, messages, verdicts
from triage.workflows.undo import undo

pytestmark = pytest.mark.postgres

ROOT = "/api/v1/programs/kiln/"
NOTHING = {"cases": [], "exclusions": [], "offer": None, "departures": []}
HEADER_OFFER = {
    "state": "informative",
    "severity": "",
    "rejection_reason": HEADER_REASON,
    "may_be_real": False,
}


def get(kiln, path, user=None, **query):
    response = kiln.api(user or kiln.lead).get(ROOT + path, query)
    assert response.status_code == 200, response.content
    return response.json()


def precedent(kiln, finding, user=None):
    return get(kiln, f"findings/{finding.pk}/precedent/", user)


def shown(answer):
    return sorted(case["finding"] for case in answer["cases"])


def others(kiln, finding, user=None):
    return {row["finding"]: row for row in get(kiln, f"findings/{finding.pk}/others/", user)["results"]}


def reject_others(kiln, finding, findings, **body):
    body |= {"findings": [each.pk for each in findings]}
    return kiln.api(kiln.lead).post(f"{ROOT}findings/{finding.pk}/others/reject/", body, "application/json")


def test_no_rejection_is_offered_for_reports_of_which_one_was_not_compared(kiln, monkeypatch):
    first, second, *new = separate(kiln, HEADERS[:4])
    reject(kiln, first, second)
    reports = [each.original_id for each in new]
    assert get(kiln, "precedent/", reports=reports)["offer"] == HEADER_OFFER
    monkeypatch.setattr(cases, "MOST_CLAIMS", 1)
    answer = get(kiln, "precedent/", reports=reports)
    assert (shown(answer), answer["offer"]) == ([first.pk, second.pk], None)


def test_verdicts_count_as_they_are_now_and_each_finding_once(kiln):
    first, second, new = separate(kiln, HEADERS[:3])
    [unlike] = separate(kiln, INJECTIONS[:1])
    for _ in range(2):
        kiln.copy(first, confirm=True)
    assert precedent(kiln, new) == NOTHING

    changes = reject(kiln, first, second, reason="Preloaded.")
    verdicts.describe(actor=kiln.lead, finding_id=first.pk, title=INJECTIONS[1][0])
    answer = precedent(kiln, new)
    assert (shown(answer), answer["offer"]) == ([first.pk, second.pk], HEADER_OFFER)
    assert {(case["rejection_reason"], case["state_reason"], case["bounty"]) for case in answer["cases"]} == {
        (HEADER_REASON, "Preloaded.", None)
    }
    [departure] = answer["departures"]
    assert (departure["accepts"], sorted(departure["findings"])) == (True, [first.pk, second.pk])
    assert get(kiln, "precedent/", reports=new.original_id) == get(kiln, "precedent/", stack=new.pk) == answer
    assert (precedent(kiln, unlike), states([new])) == (NOTHING, ["new"])

    RejectionReason.objects.filter(name=HEADER_REASON).update(retired=True)
    assert (precedent(kiln, new)["offer"] or {}).get("rejection_reason") is None
    undo(actor=kiln.lead, change_id=changes[1].id)
    assert shown(precedent(kiln, new)) == [first.pk]
    accept(kiln, second)
    assert precedent(kiln, new)["offer"] is None


def test_an_offer_to_reject_a_serious_claim_says_that_it_may_be_real(kiln):
    *earlier, new = separate(kiln, INJECTIONS)
    for each in earlier:
        verdicts.decide(actor=kiln.lead, finding_id=each.pk, rejection_reason="could not reproduce")
    assert precedent(kiln, new)["offer"]["may_be_real"]
    assert "this one may be real" in kiln.client(kiln.lead).get(f"/p/kiln/findings/{new.pk}/").text


def test_an_embargoed_verdict_neither_shows_nor_sways_an_outsider(kiln):
    first, second, secret, new, hidden = separate(kiln, HEADERS[:5])
    reject(kiln, first, second)
    before = precedent(kiln, new, kiln.reviewer)
    accept(kiln, secret, severity="critical")
    for each in (secret, hidden):
        embargoes.embargo(actor=kiln.lead, finding_id=each.pk, usernames=["lead"])
    assert precedent(kiln, new, kiln.reviewer) == before != NOTHING
    assert get(kiln, f"findings/{first.pk}/others/", kiln.reviewer)["count"] == 1
    assert not View.objects.exists()

    inside = precedent(kiln, new)
    assert (secret.pk in shown(inside), inside["offer"]) == (True, None)
    assert others(kiln, first)[hidden.pk]["cautions"] == ["embargoed"]
    assert set(View.objects.values_list("finding", flat=True)) == {secret.pk, hidden.pk}
    outsider = kiln.api(kiln.reviewer)
    for query in ({"reports": [new.original_id, hidden.original_id]}, {"stack": hidden.pk}):
        assert outsider.get(f"{ROOT}precedent/", query).status_code == 404


def test_accepted_cases_give_their_bounty_and_are_not_offered_to_what_may_repeat_them(kiln):
    kiln.configure(budget=10_000, bounties={"high": 1500})
    *paid, new = separate(kiln, INJECTIONS)
    accept(kiln, *paid)
    answer = precedent(kiln, new)
    assert [case["bounty"] for case in answer["cases"]] == ["1500.00"] * 3
    assert answer["offer"] == {
        "state": "accepted",
        "severity": "high",
        "rejection_reason": None,
        "may_be_real": False,
    }
    rejecting, rating = answer["departures"]
    assert (rejecting["accepts"], "low" in rating["severities"], "high" in rating["severities"]) == (
        False,
        True,
        False,
    )

    Match.objects.create(report=new.original, other=paid[0].original, probability=0.4)
    assert precedent(kiln, new)["offer"] is None
    duplicates.dismiss(actor=kiln.lead, finding_id=new.pk, other_id=paid[0].pk)
    assert precedent(kiln, new)["offer"] == answer["offer"]

    Finding.objects.filter(pk=new.pk).update(
        stack=Stack.objects.create(program=kiln.program, similar=[paid[2].pk])
    )
    assert precedent(kiln, new)["offer"] is None

    link = kiln.copy(paid[1])
    stack(kiln)
    repeated = get(kiln, "precedent/", reports=link.pk)
    assert (link.link, repeated["offer"], paid[1].pk in shown(repeated)) == ("automatic", None, False)


def test_history_and_exclusions_are_precedent_but_void_reports_are_not(kiln, tmp_path):
    withdrawn, spam, new = separate(kiln, HEADERS[:3])
    for each, disposition in ((withdrawn, "withdrawn"), (spam, "spam")):
        verdicts.dispose(actor=kiln.lead, report_id=each.original_id, disposition=disposition)
    assert precedent(kiln, new) == NOTHING

    sentence = "Missing security headers, such as HSTS."
    RejectionReason.objects.filter(name=HEADER_REASON).update(exclusion=sentence)
    answer = precedent(kiln, new)
    assert ([each["exclusion"] for each in answer["exclusions"]], answer["offer"]) == (
        [sentence],
        HEADER_OFFER,
    )

    title, body = HEADERS[3]
    kiln.configure(automatic_links=False)
    assert ingest(kiln, tmp_path, f"id,title,body,state\nold,{title},{body},informative\n")[0]
    old = Finding.objects.get(reports__external_id="old")
    assert (old.decided_elsewhere, shown(precedent(kiln, new))) == (True, [old.pk])


def test_only_the_latest_verdicts_are_compared_in_a_fixed_number_of_queries(kiln, monkeypatch):
    *decided, new = separate(kiln, HEADERS[:6])
    client, counts = kiln.api(kiln.lead), []
    for some in (decided[:2], [], decided[2:]):
        reject(kiln, *some)
        with CaptureQueriesContext(connection) as queries:
            client.get(f"{ROOT}findings/{new.pk}/precedent/")
        counts.append(len(queries))
    assert counts[1] == counts[2]
    monkeypatch.setattr(cases, "MOST_CASES", 2)
    assert shown(precedent(kiln, new)) == [each.pk for each in decided[-2:]]


def test_others_get_the_reason_and_its_reply_and_stay_their_own_findings(kiln):
    source, plain, noted, linked, apart = separate(kiln, HEADERS[:5])
    separate(kiln, HEADERS[5:6], known_issue=True)
    separate(kiln, INJECTIONS[:1])
    assert kiln.api(kiln.lead).get(f"{ROOT}findings/{source.pk}/others/").status_code == 409
    assert reject_others(kiln, source, [plain]).status_code == 409
    messages.note(actor=kiln.reviewer, finding_id=noted.pk, body="This host takes passwords.")
    link = kiln.copy(linked)
    duplicates.dismiss(actor=kiln.lead, finding_id=source.pk, other_id=apart.pk)
    reject(kiln, source, message="Dear Ada, as we said on the phone.")

    listed = others(kiln, source)
    assert {pk: (row["ticked"], row["cautions"]) for pk, row in listed.items()} == {
        plain.pk: (True, []),
        noted.pk: (False, ["discussed"]),
        linked.pk: (False, ["unchecked_links"]),
        apart.pk: (False, ["set_apart"]),
    }
    assert (listed[plain.pk]["title"], listed[plain.pk]["sentence"]) == HEADERS[1]

    results = reject_others(kiln, source, [plain, linked]).json()
    assert [(each["error"], each["replies"]) for each in results] == [("", 1)] * 2
    assert states([plain, linked, noted, apart]) == ["informative"] * 2 + ["new"] * 2
    for each in Finding.objects.filter(pk__in=[plain.pk, linked.pk]):
        assert (each.merged_into, each.rejection_reason.name) == (None, HEADER_REASON)
        assert "A missing header" in Message.objects.get(report=each.original).body
    assert Report.objects.filter(pk=link.pk, link="automatic", messages=None).exists()
    assert reject_others(kiln, source, []).status_code == 400


def test_a_retired_reason_passes_on_neither_its_name_nor_its_reply(kiln):
    source, other = separate(kiln, HEADERS[:2])
    reject(kiln, source)
    versions = get(kiln, f"findings/{source.pk}/others/")["versions"]
    kiln.configure(rejection_reasons=[{"name": HEADER_REASON, "retired": True}])
    assert reject_others(kiln, source, [other], versions=versions).status_code == 409
    assert reject_others(kiln, source, [other]).status_code == 200
    other.refresh_from_db()
    assert (other.state, other.rejection_reason) == ("informative", None)
    assert "A missing header" not in other.original.messages.get().body


def test_another_whose_claim_was_accepted_before_has_a_caution(kiln):
    source, other, *paid = separate(kiln, HEADERS[:4])
    reject(kiln, source)
    assert others(kiln, source)[other.pk]["ticked"]
    accept(kiln, *paid)
    row = others(kiln, source)[other.pk]
    assert (row["cautions"], row["ticked"]) == (["departs"], False)


def test_one_that_moved_since_the_list_is_left_alone_and_named(kiln):
    source, plain, decided, edited, joined, merged, kept = separate(kiln, HEADERS)
    reject(kiln, source)
    versions = get(kiln, f"findings/{source.pk}/others/")["versions"]
    verdicts.accept(actor=kiln.reviewer, finding_id=decided.pk, severity="low")
    report = edited.original
    kiln.submit(
        report.title,
        f"{report.body} It leaks the session too.",
        external_id=report.external_id,
        reporter=report.reporter.handle,
        updated_at=START + timedelta(days=1),
    )
    kiln.copy(joined)
    duplicates.merge(actor=kiln.reviewer, finding_id=merged.pk, into_id=kept.pk)
    messages.note(actor=kiln.reviewer, finding_id=source.pk, body="The rejection stands.")

    results = reject_others(kiln, source, [plain, decided, edited, joined, merged], versions=versions).json()
    assert [each["error"] for each in results] == [
        "",
        f"{decided} has a verdict already: accepted (api-reviewer).",
        f"{edited} was edited by its reporter meanwhile.",
        f"{joined} gained or lost reports meanwhile.",
        f"{merged} has been merged into {kept}.",
    ]
    assert states([plain, decided, edited, joined]) == ["informative", "accepted", "new", "new"]
    reject(kiln, source, name="hardening advice")
    assert reject_others(kiln, source, [edited], versions=versions).status_code == 409


def test_a_claim_that_several_people_make_is_not_rejected_lightly(kiln, monkeypatch):
    title, body = "HSTS header missing on /v2/ledger", "Strict-Transport-Security is not set by sendLedger()."
    with no_automatic_links(kiln):
        stacked = [kiln.submit(title, body).finding for _ in range(2)]
    [source] = separate(kiln, HEADERS[:1])
    [alone] = separate(kiln, HEADERS[1:2])
    reject(kiln, source)
    for each in (source, alone):
        duplicates.dismiss(actor=kiln.lead, finding_id=stacked[0].pk, other_id=each.pk)
    stack(kiln)
    assert others(kiln, source)[stacked[1].pk]["cautions"] == ["stacked"]

    def offered(settled):
        outcome = Precedent([], [], Verdict(False, "informative"), settled)
        monkeypatch.setattr(cases, "precedent_for", lambda *_: outcome)
        answers = precedent(kiln, stacked[0]), get(kiln, "precedent/", stack=stacked[0].pk)
        return [bool(answer["offer"]) for answer in (*answers, precedent(kiln, fresh))]

    [fresh] = separate(kiln, HEADERS[2:3])
    assert offered(settled=None) == [False, False, True]
    assert offered(settled=Verdict(False, "informative")) == [True, True, True]
