"""What could still change who is paid, at approval and before a round is settled."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.payouts.test_rounds import contest
from tests.support.audits import EARLIER, item, join, predate, resembles, stacked
from tests.support.cast import START
from triage.common.errors import Conflict
from triage.findings.models import Event
from triage.payouts.contenders import contenders_of
from triage.workflows import duplicates, embargoes, verdicts
from triage.workflows.payouts import awards, terms

API = "/api/v1/programs/kiln"


def warned(kiln, award, user=None):
    found = contenders_of(user or kiln.lead, kiln.program, [award.pk]).get(award.pk, [])
    return [(each.report, each.effect) for each in found]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"earlier": "earlier"}),
        ({"payouts": {"thanks": 50}}, {"earlier": "earlier", "soon": "shares", "graver": "shares"}),
        ({"payouts": {"top_up": True}}, {"earlier": "earlier", "graver": "raises"}),
        ({"duplicate_policy": "window"}, {"earlier": "earlier", "soon": "shares"}),
    ],
)
def test_only_what_the_policy_would_pay_contends(kiln, bank, keys, expected):
    kiln.configure(**keys)
    award = bank.proposed(reporter="ada")
    waiting = {
        "earlier": kiln.submit(submitted_at=EARLIER),
        "her own": kiln.submit(reporter="ada"),
        "soon": kiln.submit(),
        "graver": kiln.submit(submitted_at=START + timedelta(days=3), severity="critical"),
    }
    kiln.submit(submitted_at=EARLIER)
    stacked(award.report.finding, *waiting.values())
    assert warned(kiln, award) == [(waiting[name], effect) for name, effect in expected.items()]


def test_an_unchecked_link_contends_if_it_would_share(kiln, bank):
    kiln.configure(duplicate_policy="window")
    award = bank.proposed()
    copy = kiln.copy(award.report.finding)
    assert warned(kiln, award) == [(copy, "shares")]


@pytest.mark.postgres
def test_a_known_issue_contends_until_a_person_rules_on_it(kiln, bank):
    award = bank.proposed()
    finding, original = award.report.finding, award.report
    linked, suggested, beside = join(kiln, item(kiln), finding), resembles(item(kiln), original), item(kiln)
    suggesting = item(kiln, submitted_at=None)
    resembles(original, suggesting)
    resembles(item(kiln), original, 0.1)
    resembles(item(kiln, submitted_at=START + timedelta(days=1)), original)
    stacked(finding, beside)
    assert warned(kiln, award) == [(each, "known_issue") for each in (linked, suggested, beside, suggesting)]

    kiln.configure(payouts={"pay_known_issues": True})
    assert warned(kiln, award) == []
    kiln.configure(payouts={"pay_known_issues": False})
    verdicts.overrule_original(actor=kiln.lead, finding_id=finding.pk, report_id=original.pk, reason="New.")
    for known in (suggested, beside, suggesting):
        duplicates.dismiss(actor=kiln.lead, finding_id=finding.pk, other_id=known.finding_id)
    assert warned(kiln, award) == []


def test_the_api_approves_and_warns(kiln, bank):
    award, earlier = bank.proposed(), kiln.submit(submitted_at=EARLIER)
    bonus = awards.add_bonus(actor=kiln.reviewer, report_id=award.report_id, amount="50", reason="Clear")
    stacked(award.report.finding, earlier)
    api = kiln.api(kiln.finance)
    answer = api.post(f"{API}/awards/{award.pk}/approve/").json()
    assert answer["state"] == "approved"
    assert answer["warnings"] == [
        {
            "report": earlier.pk,
            "finding": earlier.finding_id,
            "effect": "earlier",
            "message": f"{earlier} was submitted earlier, and would become the original.",
        }
    ]
    assert api.post(f"{API}/awards/{bonus.pk}/approve/").json()["warnings"] == []
    assert Event.objects.get(action="award.warning_overridden").data["award"] == award.pk


def test_an_embargo_leaves_no_trace_for_those_outside_it(kiln, bank):
    award, sealed = bank.proposed(), bank.proposed()
    secret, earlier = resembles(item(kiln), award.report), kiln.submit(submitted_at=EARLIER)
    public = resembles(item(kiln), sealed.report)
    for report in (secret, earlier, sealed.report):
        embargoes.embargo(actor=kiln.lead, finding_id=report.finding_id, usernames=["lead"])
    stacked(award.report.finding, earlier)
    assert [report for each in (award, sealed) for report, _ in warned(kiln, each)] == [
        secret,
        earlier,
        public,
    ]
    for each in (award, sealed):
        assert warned(kiln, each, kiln.finance) == []
        awards.approve(**bank.finance, award_id=each.pk, despite=())
    assert not Event.objects.filter(action="award.warning_overridden").exists()


@pytest.mark.postgres
def test_an_override_from_inside_an_embargo_is_not_shown_outside_it(kiln, bank):
    hinted, plain = bank.proposed(), bank.proposed()
    secrets = [resembles(item(kiln), award.report) for award in (hinted, plain)]
    resembles(item(kiln), plain.report)
    for secret in secrets:
        embargoes.embargo(actor=kiln.lead, finding_id=secret.finding_id, usernames=["lead"])
    for award in (hinted, plain):
        awards.approve(**bank.lead, award_id=award.pk)

    def overridden(user):
        events = Event.objects.visible_to(user).filter(action="award.warning_overridden").order_by("pk")
        return [event.data["award"] for event in events]

    assert (overridden(kiln.lead), overridden(kiln.finance)) == ([hinted.pk, plain.pk], [plain.pk])
    for path in (f"awards/{hinted.pk}", f"findings/{hinted.report.finding_id}"):
        pages = [kiln.client(user).get(f"/p/kiln/{path}/").text for user in (kiln.lead, kiln.finance)]
        assert ["Overrode" in page for page in pages] == [True, False]


def test_a_reporters_own_earlier_report_contends_if_it_moves_the_window(kiln, bank):
    kiln.configure(duplicate_policy="window")
    finding = kiln.finding(reporter="ada")
    kiln.copy(finding, confirm=True, reporter="finch")
    award = bank.live(bank.accept(finding))[0]
    earlier = kiln.submit(reporter="ada", submitted_at=EARLIER)
    stacked(finding, earlier, kiln.submit(reporter="finch"))
    assert warned(kiln, award) == [(earlier, "earlier")]


def test_the_queries_do_not_grow_with_the_awards(kiln, bank):
    counts = []
    for _ in range(2):
        for award in (bank.proposed(), bank.proposed()):
            stacked(award.report.finding, kiln.submit(submitted_at=EARLIER), kiln.submit())
            resembles(item(kiln), award.report)
        ids = [award.pk for award in bank.live()]
        with CaptureQueriesContext(connection) as queries:
            assert len(contenders_of(kiln.lead, kiln.program, ids)) == len(ids)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.postgres
def test_a_round_waits_for_a_known_issues_claim(kiln, bank):
    round_ = contest(kiln)
    finding = bank.accept()
    bank.accept(reporter="solo")
    api, url = kiln.api(kiln.lead), f"{API}/rounds/{round_.pk}/settle/"
    known = kiln.store(known_issue=True, platform="spring-audit", submitted_at=EARLIER, reporter=None)
    assert api.get(url).json()["unmatched"] == [known.pk]
    kiln.match()
    known.refresh_from_db()
    resembles(known, finding.original)
    assert api.get(url).json()["known_issues"] == [known.pk]
    join(kiln, known, finding)
    with pytest.raises(Conflict, match="Known issues"):
        terms.settle_round(**bank.lead, round_id=round_.pk)
    assert "Ready to settle" not in kiln.client(kiln.lead).get(f"/p/kiln/rounds/{round_.pk}/").text

    predate(kiln)
    terms.settle_round(**bank.lead, round_id=round_.pk)
    assert bank.owed() == [("solo", 10_000, "proposed")]


def test_a_claim_on_an_embargoed_finding_holds_the_round_without_being_named(kiln, bank):
    round_, finding = contest(kiln), bank.accept()
    resembles(item(kiln), finding.original)
    embargoes.embargo(actor=kiln.lead, finding_id=finding.pk, usernames=["api-reviewer"])
    assert kiln.api(kiln.lead).get(f"{API}/rounds/{round_.pk}/settle/").json()["known_issues"] == []
    with pytest.raises(Conflict, match="another member"):
        terms.settle_round(**bank.lead, round_id=round_.pk)


def test_a_settled_rounds_award_warns_only_of_what_would_have_come_first(kiln, bank):
    round_, award = contest(kiln), bank.proposed()
    terms.settle_round(**bank.lead, round_id=round_.pk)
    known, earlier = resembles(item(kiln), award.report), kiln.submit(submitted_at=START)
    stacked(award.report.finding, earlier, kiln.submit())
    assert warned(kiln, award) == [(known, "known_issue"), (earlier, "earlier")]
