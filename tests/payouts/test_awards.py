from datetime import timedelta

import pytest

from tests.support.cast import APP, START
from triage.common.errors import BadInput, Conflict, Forbidden, Stale
from triage.findings.decisions import finding_decide
from triage.findings.models import Reporter
from triage.payouts.figures import awaiting_approval
from triage.payouts.models import Award
from triage.workflows import duplicates, effects, verdicts
from triage.workflows.change import begin
from triage.workflows.payouts import awards
from triage.workflows.undo import undo

EARLIER = START - timedelta(days=1)


def test_accepting_proposes_and_finance_approves_through_the_api(kiln, bank):
    finding, root = kiln.finding(reporter="finch"), "/api/v1/programs/kiln"
    lead, finance = kiln.api(kiln.lead), kiln.api(kiln.finance)
    lead.post(f"{root}/findings/{finding.pk}/accept/", {"severity": "high"}, "application/json")
    (award,) = finance.get(f"{root}/awards/?state=proposed").json()["results"]
    assert [award[key] for key in ("finding", "reporter", "amount")] == [finding.pk, "finch", "10000.00"]
    assert award["explanation"] == "High pays $10,000.00 by the bounty table. The original takes all."

    approve = f"{root}/awards/{award['id']}/approve/"
    assert lead.post(approve).status_code == 403
    assert [finance.post(approve).json()["state"] for _ in range(2)] == ["approved", "approved"]
    assert finance.get(f"{root}/budget/").json() == {
        "total": "1000000.00",
        "committed": "10000.00",
        "paid": "0.00",
        "remaining": "990000.00",
        "currency": "USD",
    }
    for _ in range(2):
        assert finance.post(f"{root}/awards/{award['id']}/pay/").json()["state"] == "paid"
    assert bank.spent() == (0, 10_000)


def test_a_program_can_let_a_lead_approve_their_own_proposal(kiln, bank):
    kiln.configure(payouts={"self_approval": True})
    verdicts.accept(actor=kiln.lead, finding_id=kiln.finding().pk, severity="low")
    awards.approve(**bank.lead, award_id=bank.live()[0].pk)
    assert bank.spent() == (500, 0)


def test_an_amount_outside_the_table_stays_its_authors_after_a_recount(kiln, bank):
    kiln.configure(duplicate_policy="window")
    finding = bank.accept()
    awards.price(actor=kiln.lead, finding_id=finding.pk, amount="40000", reason="Chained")
    copy = kiln.copy(finding)
    duplicates.confirm(actor=kiln.reviewer, finding_id=finding.pk, report_ids=[copy.pk])
    with pytest.raises(Forbidden, match="your own proposal"):
        awards.approve(**bank.lead, award_id=bank.live()[0].pk)


def test_approval_beyond_the_budget_is_refused(kiln, bank):
    kiln.configure(budget=12_000)
    bank.approved()
    with pytest.raises(Conflict, match=r"\$2,500.00, but only \$2,000.00 of the budget remains"):
        bank.approved("medium")
    assert [state for *_, state in bank.owed()] == ["approved", "proposed"]
    with pytest.raises(Conflict, match="budget: The budget cannot be below"):
        kiln.configure(budget=9_999)


def test_an_approver_never_approves_an_amount_that_they_did_not_see(bank):
    award = bank.proposed("low")
    bank.accept(award.report.finding, "critical")
    with pytest.raises(Stale, match=r"now for \$50,000.00"):
        awards.approve(**bank.finance, award_id=award.pk, amount="500.00")


def test_only_an_approved_award_can_be_paid(bank):
    with pytest.raises(Conflict, match="is proposed, so it cannot be marked paid"):
        awards.pay(**bank.finance, award_id=bank.proposed().pk)


def test_a_new_severity_needs_fresh_approval(bank):
    award = bank.approved(reporter="finch")
    bank.accept(award.report.finding, "medium")
    assert (bank.owed(), bank.spent()) == ([("finch", 2_500, "proposed")], (0, 0))


def test_what_was_paid_stays_and_the_rest_is_a_decision(bank):
    finding = bank.paid(reporter="finch").report.finding
    bank.accept(finding, "critical")
    assert (bank.owed(), bank.differences()) == ([("finch", 10_000, "paid")], [(50_000, 10_000)])

    bank.decide("pay")
    assert bank.owed()[1] == ("finch", 40_000, "proposed")
    bank.accept(finding, "high")
    assert (bank.owed(), bank.differences()) == ([("finch", 10_000, "paid")], [])


@pytest.mark.parametrize(("outcome", "paid"), [("keep", 10_000), ("recovered", 2_500)])
def test_an_overpayment_is_decided_once(kiln, bank, outcome, paid):
    finding = bank.paid().report.finding
    bank.accept(finding, "medium")
    bank.decide(outcome)
    kiln.copy(finding, confirm=True)
    assert (bank.differences(), bank.spent()) == ([], (0, paid))


def test_an_unconfirmed_link_gets_no_share(kiln, bank):
    kiln.configure(duplicate_policy="window")
    finding = kiln.finding(reporter="finch")
    copy = kiln.copy(finding, reporter="wren")
    bank.accept(finding)
    assert bank.owed() == [("finch", 10_000, "proposed")]
    change = duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[copy.pk])
    assert bank.owed() == [("finch", 5_000, "proposed"), ("wren", 5_000, "proposed")]
    undo(actor=kiln.lead, change_id=change.id)
    assert bank.owed() == [("finch", 10_000, "proposed")]


def test_a_finding_whose_original_is_unconfirmed_cannot_be_paid(kiln, bank):
    award = bank.approved(reporter="finch")
    finding = award.report.finding
    earlier = kiln.copy(finding, reporter="wren", submitted_at=EARLIER)
    with pytest.raises(Conflict, match="automatic link"):
        awards.pay(**bank.finance, award_id=award.pk)

    duplicates.confirm(actor=kiln.lead, finding_id=finding.pk, report_ids=[earlier.pk])
    assert (bank.owed(), bank.spent()) == ([("wren", 10_000, "proposed")], (0, 0))
    assert awaiting_approval([finding.pk]) == {finding.pk}


def test_an_earlier_original_is_not_paid_until_the_first_payment_is_decided(kiln, bank):
    finding = bank.paid().report.finding
    kiln.copy(finding, confirm=True, submitted_at=EARLIER)
    assert (bank.differences(), awaiting_approval([finding.pk])) == ([(0, 10_000)], set())
    with pytest.raises(Conflict, match="overpayment"):
        bank.approve(bank.live()[1])
    bank.decide("keep")
    bank.approve(bank.live()[1])
    assert bank.spent() == (10_000, 10_000)


def test_a_merge_cancels_the_later_award_and_its_undo_proposes_it_again(kiln, bank):
    first, second = (bank.approved(reporter=name).report.finding for name in ("finch", "wren"))
    change = duplicates.merge(actor=kiln.lead, finding_id=first.pk, into_id=second.pk)
    assert bank.owed(second) == [("finch", 10_000, "approved")]
    undo(actor=kiln.lead, change_id=change.id)
    assert bank.owed(first) == [("finch", 10_000, "approved")]
    assert bank.owed(second) == [("wren", 10_000, "proposed")]


def test_a_paid_award_follows_its_report_through_a_split(kiln, bank):
    finding = bank.paid(reporter="finch").report.finding
    kiln.copy(finding, confirm=True, reporter="wren")
    _, new = duplicates.split(actor=kiln.lead, finding_id=finding.pk, report_ids=[finding.original_id])
    assert (bank.owed(finding), bank.differences()) == ([("wren", 10_000, "proposed")], [(0, 10_000)])
    bank.accept(new)
    assert (bank.owed(new), bank.differences()) == ([("finch", 10_000, "paid")], [])


def test_rejecting_frees_the_budget(kiln, bank):
    finding = bank.approved().report.finding
    verdicts.reject(actor=kiln.lead, finding_id=finding.pk, state="informative")
    assert (bank.owed(), bank.spent()) == ([], (0, 0))


def test_a_known_issue_pays_nothing_unless_the_program_says_so(kiln, bank):
    finding = kiln.finding(known_issue=True, submitted_at=EARLIER)
    kiln.copy(
        finding, confirm=True, reporter="finch", submitted_at=finding.original.received_at + timedelta(1)
    )
    bank.accept(finding)
    assert bank.owed() == []
    kiln.configure(payouts={"pay_known_issues": True})
    assert bank.owed() == [("finch", 10_000, "proposed")]


def test_a_verdict_made_elsewhere_proposes_nothing_until_someone_names_an_amount(kiln, bank):
    finding = kiln.finding(reporter="finch")
    with begin(kiln.program.pk, quiet=True) as change:
        finding_decide(change, finding=change.finding(finding.pk), state="resolved", severity="high")
    kiln.copy(finding, confirm=True)
    kiln.configure(bounties={"high": 11_000})
    assert bank.owed() == []
    awards.price(actor=kiln.lead, finding_id=finding.pk, amount="750", reason="Never paid there")
    assert bank.owed() == [("finch", 750, "proposed")]


def test_a_report_with_no_reporter_keeps_its_place_and_pays_nobody(kiln, bank):
    finding = kiln.finding(reporter=None)
    kiln.copy(finding, confirm=True)
    bank.accept(finding)
    assert bank.owed() == []


def test_linked_identities_are_one_reporter(kiln, bank):
    kiln.configure(duplicate_policy="window")
    finding = kiln.finding(reporter="finch")
    alias = kiln.copy(finding, confirm=True, reporter="finch2", platform="bugcrowd").reporter
    kiln.copy(finding, confirm=True, reporter="wren")
    bank.accept(finding)
    assert [amount for _, amount, _ in bank.owed()] == [3_333.34, 3_333.33, 3_333.33]
    with begin(kiln.program.pk, kiln.lead) as change:
        person = finding.original.reporter_id
        Reporter.objects.filter(pk=alias.pk).update(same_as=person)
        change.record("reporter.linked", reporter=alias.pk, person=person)
    assert bank.owed() == [("finch", 5_000, "proposed"), ("wren", 5_000, "proposed")]


def test_collaborators_share_by_weight(bank):
    bank.accept(severity="low", reporter="finch", collaborators=(("finch", 1), ("wren", 2)))
    assert bank.owed() == [("finch", 166.67, "proposed"), ("wren", 333.33, "proposed")]


def test_thanks_and_a_top_up(kiln, bank):
    kiln.configure(payouts={"thanks": 50, "top_up": True})
    finding = kiln.finding(reporter="finch")
    better = kiln.copy(finding, confirm=True, reporter="wren")
    kiln.copy(finding, confirm=True, reporter="tern")
    bank.accept(finding)
    awards.credit(actor=kiln.reviewer, report_id=better.pk, raised_from="medium")
    assert [row[:2] for row in bank.owed()] == [("finch", 2_500), ("wren", 7_500), ("tern", 50)]


def test_going_outside_the_table_takes_a_reason_and_lapses_with_the_severity(kiln, bank):
    finding = bank.accept()
    with pytest.raises(BadInput, match="takes a reason"):
        awards.price(actor=kiln.lead, finding_id=finding.pk, amount="12000", reason=" ")
    awards.price(actor=kiln.lead, finding_id=finding.pk, amount="12,000.00", reason="Exceptional")
    assert "Set to $12,000.00 outside the table: Exceptional." in bank.live()[0].explanation
    bank.accept(finding, "low")
    assert bank.live()[0].amount == 500_00


def test_a_corrected_asset_reprices(kiln, bank):
    kiln.configure(bounty_versions=[{"effective_from": "2026-01-01", "assets": {APP: {"high": 4_000}}}])
    finding = bank.accept()
    verdicts.describe(actor=kiln.lead, finding_id=finding.pk, asset=APP)
    assert bank.live()[0].amount == 4_000_00


def test_a_cancelled_award_stays_cancelled_until_someone_reopens_it(kiln, bank):
    award = bank.approved()
    bank.move(award, "cancel")
    kiln.copy(award.report.finding, confirm=True)
    assert (bank.live(), bank.spent()) == ([], (0, 0))
    bank.move(award, "reopen")
    assert (bank.live(), award.state) == ([award], "proposed")


def test_a_held_award_stays_committed_and_cannot_be_paid(bank):
    award = bank.approved()
    bank.move(award, "hold")
    with pytest.raises(Conflict, match="is held"):
        awards.pay(**bank.finance, award_id=award.pk)
    assert bank.spent() == (10_000, 0)
    bank.move(award, "release")
    assert award.state == "approved"


def test_a_returned_payment_is_owed_again(bank):
    award = bank.paid()
    bank.move(award, "return")
    assert bank.spent() == (10_000, 0)
    bank.move(award, "retry")
    bank.pay(award)
    assert bank.spent() == (0, 10_000)


def test_a_repeated_bonus_is_one_bonus_and_no_recount_touches_it(kiln, bank):
    finding = bank.accept()
    for _ in range(2):
        awards.add_bonus(actor=kiln.reviewer, report_id=finding.original_id, amount="250", reason="Clear PoC")
    bank.accept(finding, "low")
    assert list(Award.objects.order_by("pk").values_list("kind", "amount")) == [
        ("bounty", 500_00),
        ("bonus", 250_00),
    ]


def test_a_new_policy_leaves_paid_findings_alone(kiln, bank):
    paid, unpaid = bank.paid().report.finding, bank.accept()
    for finding in (paid, unpaid):
        kiln.copy(finding, confirm=True)
    kiln.configure(duplicate_policy="window")
    assert (len(bank.live(paid)), len(bank.live(unpaid)), bank.differences()) == (1, 2, [])


def test_arriving_reports_cost_the_recount_no_query(kiln, bank, django_assert_num_queries):
    finding = bank.accept()
    with begin(kiln.program.pk) as change:
        change.record("link.automatic", finding=change.finding(finding.pk))
        with django_assert_num_queries(0):
            effects.money(change)


def test_moving_money_leaves_a_reviewers_open_form_good(bank):
    finding = bank.accept()
    seen = finding.version
    bank.pay(bank.live()[0])
    finding.refresh_from_db()
    assert finding.version == seen
    assert bank.accept(finding, "low").version == seen + 1
