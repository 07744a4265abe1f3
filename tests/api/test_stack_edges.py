"""Stacks that meet automatic links, known issues, fixes and money."""

import pytest
from django.utils import timezone

from tests.support.cast import API
from tests.support.stacking import bug, fresh, groups, holding, ids, listed
from triage.payouts.models import Award
from triage.workflows import embargoes, stacks, verdicts
from triage.workflows.undo import undo

ROOT = "/api/v1/programs/kiln"
HIGH = {"state": "accepted", "severity": "high"}


def decide(kiln, reports, apart=(), **verdict):
    named = {"report_ids": ids(reports), "apart_ids": ids(apart)}
    return stacks.decide(actor=kiln.lead, program_id=kiln.program.pk, **named, **verdict)[0]


def move(kiln, report, state):
    verdicts.decide(actor=kiln.lead, finding_id=report.finding_id, state=state)


def own_stacks(kiln, user):
    return groups(kiln.api(user).get(f"{ROOT}/stacks/?view=mine").json()["results"])


@pytest.fixture
def regression(kiln):
    fixed = kiln.submit()
    decide(kiln, [fixed], **HIGH)
    move(kiln, fixed, "resolved")
    return fixed, kiln.submit(fixed.title, fixed.body, submitted_at=timezone.now())


@pytest.mark.parametrize("then", [None, "fix_in_progress"])
def test_an_approval_is_warned_before_the_stacker_has_seen_the_verdict(kiln, then):
    kiln.configure(budget=100_000, bounties={"high": 1_000})
    earlier, later = bug(kiln, "first", 2)
    listed(kiln)
    verdicts.accept(actor=kiln.lead, finding_id=later.finding_id, severity="high")
    if then:
        move(kiln, later, then)
    answer = kiln.api(kiln.finance).post(f"{ROOT}/awards/{Award.objects.get().pk}/approve/").json()
    assert [each["report"] for each in answer["warnings"]] == [earlier.pk]


def test_two_copies_that_are_both_unticked_are_not_ruled_apart_from_each_other(kiln):
    original = kiln.submit()
    twin, other = kiln.copy(original.finding), kiln.copy(original.finding)
    decide(kiln, [other], apart=[original, twin], state="informative")
    assert groups(listed(kiln)) == [ids([original, twin])]


def test_an_unticked_link_waits_alone_and_says_nothing_of_the_report_it_was_linked_to(kiln):
    ticked, unnamed = bug(kiln, "first", 2)
    link = kiln.copy(unnamed.finding)
    decide(kiln, [ticked], apart=[link], **HIGH)
    link, unnamed = fresh([link, unnamed])
    assert link.finding != unnamed.finding
    assert not unnamed.matches.filter(verdict="rejected").exists()
    assert holding(listed(kiln), link)["finding"] is None


def test_a_verdict_on_a_link_does_not_reach_a_finding_that_was_not_named(kiln):
    asked = kiln.submit()
    decide(kiln, [asked], state="needs_info")
    body = {"reports": [kiln.copy(asked.finding).pk], "state": "spam"}
    answer = kiln.api(kiln.lead).post(f"{ROOT}/stacks/decide/", body, content_type="application/json")
    assert (answer.status_code, fresh([asked])[0].finding.state) == (409, "needs_info")


def test_a_known_issue_is_named_for_its_links(kiln):
    known = kiln.submit(known_issue=True, platform="audit", reporter=None)
    link = kiln.copy(known.finding)
    assert holding(listed(kiln), link)["finding"] == known.finding_id


@pytest.mark.parametrize("known", [False, True], ids=["with a link", "on a known issue"])
def test_an_assigned_stack_leaves_the_queue_of_whoever_had_it(kiln, known):
    [first] = bug(kiln, "first", 1, asset=API, known_issue=known)
    if not known:
        decide(kiln, [first], **HIGH)
        kiln.copy(first.finding, asset=API)
    late = bug(kiln, "first", 2, asset=API)
    listed(kiln)
    stacks.assign(actor=kiln.lead, program_id=kiln.program.pk, report_ids=ids(late), username="app-reviewer")
    assert own_stacks(kiln, kiln.app_reviewer) == groups(listed(kiln))
    assert own_stacks(kiln, kiln.reviewer) == []


def test_a_regression_gathers_on_its_finding_once_that_is_reopened(kiln, regression):
    fixed, again = regression
    move(kiln, fixed, "accepted")
    assert holding(listed(kiln), again)["finding"] == fixed.finding_id


@pytest.mark.parametrize("view", ["team", "all"])
def test_the_queue_marks_no_regression_of_a_finding_that_is_hidden(kiln, regression, view):
    embargoes.embargo(actor=kiln.lead, finding_id=regression[0].finding_id, usernames=["lead"])
    listed(kiln)
    pages = [kiln.client(user).get(f"/p/kiln/queue/?view={view}").text for user in (kiln.lead, kiln.reviewer)]
    assert ['title="Possible regression"' in page for page in pages] == [True, False]


def test_an_undone_link_no_longer_waits_for_information(kiln):
    asked = kiln.submit()
    decide(kiln, [asked], state="needs_info")
    link = kiln.copy(asked.finding)
    undo(actor=kiln.lead, change_id=decide(kiln, [link], into_id=asked.finding_id, reply=False).id)
    assert fresh([link])[0].disposition == "open"


def test_an_undo_keeps_a_leads_choice_of_the_original_in_an_unticked_group(kiln):
    group = bug(kiln, "first", 2)
    decide(kiln, group, state="new")
    home = group[0].finding
    verdicts.overrule_original(actor=kiln.lead, finding_id=home.pk, report_id=group[1].pk, reason="A stub")
    undo(actor=kiln.lead, change_id=decide(kiln, [kiln.copy(home)], apart=group, **HIGH).id)
    assert fresh(group)[0].finding.original == group[1]


def test_null_in_a_decision_counts_as_left_out(kiln):
    known, report = kiln.finding(), kiln.submit()
    verdicts.accept(actor=kiln.lead, finding_id=known.pk, severity="high")
    decision = {
        "reports": [report.pk],
        "into": known.pk,
        **dict.fromkeys(("state", "severity", "apart", "unlike")),
    }
    response = kiln.api(kiln.lead).post("/api/v1/programs/kiln/stacks/decide/", decision, "application/json")
    assert (response.json()["id"], response.json()["severity"]) == (known.pk, "high")
