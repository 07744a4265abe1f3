"""One verdict for many reports, in one change."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import START
from tests.support.stacking import bug, fresh, groups, holding, ids, listed, picture
from triage.findings.models import Finding, Flag, Message, Report
from triage.payouts.models import Award
from triage.workflows import duplicates, embargoes, verdicts

ROOT = "/api/v1/programs/kiln"
HIGH = {"state": "accepted", "severity": "high"}


@pytest.fixture
def post(kiln):
    api = kiln.api(kiln.reviewer)

    def send(path, status=200, **data):
        response = api.post(f"{ROOT}/{path}/", data, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json()

    return send


@pytest.fixture
def decide(post):
    return lambda reports, status=200, **data: post("stacks/decide", status, reports=ids(reports), **data)


@pytest.fixture
def undo(post):
    return lambda answer, status=200: post(f"changes/{answer['change']}/undo", status)


def home_of(reports):
    [finding] = {report.finding for report in fresh(reports)}
    return finding


def unsent():
    return Message.objects.filter(kind="reply", cancelled_at=None)


@pytest.mark.postgres
def test_the_reports_become_the_originals_finding_and_each_is_answered_once(kiln, decide):
    kiln.configure(budget=100_000, bounties={"high": 1_000})
    reports = [*bug(kiln, "first"), *bug(kiln, "first", 1, submitted_at=START - timedelta(days=1))]
    reports.append(kiln.copy(kiln.finding()))
    earliest, unnamed = reports[3], reports[4].finding.original
    decide(reports, **HIGH)
    finding = home_of(reports)
    assert (finding, finding.original, finding.state) == (earliest.finding, earliest, "accepted")
    assert {report.link for report in fresh(reports)} == {"confirmed"}
    assert sorted(unsent().values_list("report", flat=True)) == ids(reports)
    assert [award.reporter for award in Award.objects.exclude(amount=0)] == [earliest.reporter]
    assert groups(listed(kiln)) == [[unnamed.pk]]


def test_a_report_that_arrived_meanwhile_waits(kiln, decide):
    first = kiln.submit()
    seen = kiln.copy(first.finding)
    arrival = kiln.copy(first.finding)
    decide([first, seen], **HIGH)
    assert [(each.link, each.verdict_told) for each in fresh([arrival])] == [("automatic", "")]
    [found] = listed(kiln)
    assert (found["reports"], found["finding"]) == ([arrival.pk], first.finding_id)


def test_a_report_set_apart_waits_by_itself_and_never_stacks_on_that_bug_again(kiln, decide):
    *same, odd = bug(kiln, "first", 4)
    link = kiln.copy(same[0].finding)
    decide(same, apart=[odd.pk, link.pk], **HIGH)
    assert not unsent().filter(report__in=[odd, link]).exists()
    found = listed(kiln)
    for report in fresh([odd, link]):
        assert (report.finding.state, report.finding.report_count) == ("new", 1)
        assert holding(found, report)["finding"] is None


def test_late_copies_join_a_finding_and_take_its_verdict(kiln, decide):
    first, late = bug(kiln, "first", 2), bug(kiln, "first", 2)
    decide(first, **HIGH)
    finding = home_of(first)
    for contradiction in ({"state": "spam"}, {"state": "accepted", "severity": "low"}):
        decide(late, 409, into=finding.pk, **contradiction)
    decide(late, into=finding.pk)
    assert home_of([*first, *late]) == finding
    assert {report.verdict_told for report in fresh(late)} == {f"duplicate:{first[0].pk}"}
    assert listed(kiln) == []


def test_a_report_from_after_the_fix_joins_only_by_an_override(kiln, decide):
    first = bug(kiln, "first", 1)
    decide(first, **HIGH)
    verdicts.decide(actor=kiln.lead, finding_id=first[0].finding_id, state="resolved")
    late = bug(kiln, "first", 1, submitted_at=timezone.now())
    assert "was fixed" in str(decide(late, 409, into=first[0].finding_id))
    decide(late, into=first[0].finding_id, despite_fix=True)
    assert home_of(first + late).state == "resolved"


def test_what_a_person_has_settled_is_refused_and_nothing_moves(kiln, other, decide):
    decided, one, together, free, secret = bug(kiln, "first", 5)
    decide([decided], state="spam")
    duplicates.merge(actor=kiln.lead, finding_id=together.finding_id, into_id=one.finding_id)
    embargoes.embargo(actor=kiln.lead, finding_id=secret.finding_id, usernames=["lead"])
    stranger = other.submit()
    before = picture()
    assert "is spam" in str(decide([decided, free], 409, **HIGH))
    assert "already has a verdict" in str(decide([decided, free], 409, state="spam"))
    assert "A person confirmed" in str(decide([one, free], 409, **HIGH))
    assert "A person confirmed" in str(decide([free], 409, apart=[one.pk], **HIGH))
    for unseen in (secret, stranger):
        decide([free, unseen], 404, **HIGH)
        decide([free], 404, into=unseen.finding_id)
    decide([free], 400)
    decide([free], 400, state="accepted")
    decide([free], 400, apart=[free.pk], **HIGH)
    decide([], 400, **HIGH)
    assert picture() == before


def test_the_same_decision_sent_twice_answers_nobody_twice(kiln, decide):
    reports = bug(kiln, "first")
    decide(reports, **HIGH)
    decide(reports, 409, **HIGH)
    assert unsent().count() == 3


def test_a_decision_on_what_has_moved_is_refused_with_the_difference(kiln, decide):
    reports = bug(kiln, "first")
    [seen] = listed(kiln)
    kiln.submit(
        reports[1].title,
        "Another bug altogether.",
        external_id=reports[1].external_id,
        updated_at=timezone.now(),
    )
    assert f"{reports[1]} was edited" in str(decide(reports, 409, versions=seen["versions"], **HIGH))
    decide(reports, 400, versions={"X-1": "1"}, **HIGH)
    assert not unsent().exists()


def test_stacking_again_does_not_make_a_screen_stale(kiln, decide):
    reports = bug(kiln, "first")
    [seen] = listed(kiln)
    bug(kiln, "first", 5, severity="critical")
    listed(kiln)
    decide(reports, versions=seen["versions"], **HIGH)
    assert home_of(reports).report_count == 3


@pytest.mark.parametrize(
    "verdict",
    [
        pytest.param(HIGH, marks=pytest.mark.postgres),
        {"state": "spam"},
        {"state": "needs_info"},
        {"state": "new"},
    ],
)
def test_one_undo_takes_all_of_it_back(kiln, decide, undo, verdict):
    kiln.configure(budget=100_000, bounties={"high": 1_000})
    *same, odd = bug(kiln, "first", 4)
    link, odd_link = kiln.copy(same[1].finding), kiln.copy(same[1].finding)
    before = picture(), groups(listed(kiln))
    undo(decide([*same, link], apart=[odd.pk, odd_link.pk], **verdict))
    assert (picture(), groups(listed(kiln))) == before
    assert not unsent().exists()
    assert not Award.objects.filter(state="proposed").exists()
    assert set(Report.objects.values_list("disposition", flat=True)) == {"open"}


def test_decisions_are_undone_one_after_another_but_not_from_under_a_colleague(kiln, decide, undo):
    reports = bug(kiln, "first", 6)
    before = picture()
    first = decide(reports[:2], **HIGH)
    finding = home_of(reports[:2])
    second = decide(reports[2:4], into=finding.pk)
    undo(first, 409)
    undo(second)
    undo(first)
    assert picture() == before
    again = decide(reports, **HIGH)
    verdicts.accept(actor=kiln.lead, finding_id=finding.pk, severity="low")
    undo(again, 409)


def test_the_verdict_settles_claims_of_a_higher_severity(kiln, decide, post):
    first = bug(kiln, "first", 3, severity="critical")
    decide(first, state="accepted", severity="medium")
    decide(bug(kiln, "first", 2, severity="critical"), into=home_of(first).pk)
    assert not Flag.objects.filter(cleared_at=None).exists()
    assert not home_of(first).needs_attention


def test_a_stack_is_handed_over_as_one(kiln, post):
    reports = bug(kiln, "first")
    post("stacks/assign", 400, reports=ids(reports), username="finance")
    post("stacks/assign", reports=ids(reports), username="app-reviewer")
    assert set(Finding.objects.values_list("owner__username", "owner_is_manual")) == {("app-reviewer", True)}


@pytest.mark.postgres
def test_stacks_page_in_the_queues_order_and_the_queue_still_lists_findings(kiln):
    low, critical = bug(kiln, "first", 2, severity="low"), bug(kiln, "second", 1, severity="low")
    critical += bug(kiln, "second", 1, severity="critical")
    listed(kiln)
    api, seen, url = kiln.api(kiln.lead), [], f"{ROOT}/stacks/?limit=1"
    while url:
        page = api.get(url).json()
        seen, url = seen + [sorted(each["reports"]) for each in page["results"]], page["next"]
    assert seen == [ids(critical), ids(low)]
    assert len(api.get(f"{ROOT}/queue/?view=team").json()["results"]) == 4
