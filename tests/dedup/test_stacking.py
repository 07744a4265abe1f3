"""The shipped stacker on invented reports. Model-written and model-labelled."""

import tomllib
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tests.support.reports import STORY, document, invented_rows, templated
from tests.support.words import unique_text
from triage.dedup.features import extract
from triage.dedup.stacking import Backlog, Group, pairs
from triage.dedup.stacking.backlog import vectors_of
from triage.dedup.training.stacking import scoring
from triage.dedup.types import Document

ROWS = invented_rows()
FAMILIES = {row["id"]: row["family"] for row in ROWS if row["family"]}
RETOLD = [
    (
        "Cancellation refund goes to any saved card",
        "POST /bookings/18/refund takes a destination and never checks that it is the card that paid. "
        "I cancelled a booking and the deposit was refunded to the card of another account.",
    ),
    (
        "Money laundering through the refund destination",
        "Book a cabin with a stolen card, cancel, and change destination in the request to "
        "/bookings/902/refund. The refund arrives on a different card. Refund only to the original card.",
    ),
    (
        "refund to other card possible",
        "hi, when cancel booking i change destination to card of my second account, and refund of deposit "
        "is sent to this different card. url is /bookings/77/refund",
    ),
]
AUDITED = (
    "FB-07 Refund instrument is not bound to the payment",
    "The cancellation handler trusts the destination card that the client supplies. A refund of a booking's "
    "deposit can therefore be paid to a different card. It is recommended to refund the original card.",
)


def reports(*texts):
    return [Document(f"r{at}", *text, reporter=f"author{at}") for at, text in enumerate(texts)]


def singles(names):
    return [Group(name, (name,)) for name in names]


def backlog_of(documents):
    return Backlog([extract(each) for each in documents])


def stacked(documents):
    stacks = backlog_of(documents).stacks(singles(each.id for each in documents))
    return sorted(sorted(stack.reports) for stack in stacks)


@pytest.fixture(scope="module")
def features():
    return [extract(document(row)) for row in ROWS]


@pytest.fixture(scope="module")
def kiln(features):
    return Backlog(features)


@pytest.fixture(scope="module")
def waiting():
    return singles(row["id"] for row in ROWS)


@pytest.fixture(scope="module")
def refunds():
    """Four tellings of one bug, two other bugs, and an audit's item on the first."""
    return backlog_of(
        reports(STORY, *RETOLD, templated("/a/search", "q"), templated("/b/help", "t"), AUDITED)
    )


def test_every_report_is_in_one_stack_and_the_largest_come_first(kiln, waiting):
    stacks = kiln.stacks(waiting)
    assert sorted(name for stack in stacks for name in stack.reports) == sorted(row["id"] for row in ROWS)
    sizes = [len(stack.reports) for stack in stacks]
    assert sizes == sorted(sizes, reverse=True)
    for stack in stacks:
        assert len(set(stack.nearby) - set(stack.reports)) == len(stack.nearby) <= 10
        fits = [stack.fit[name] for name in stack.reports]
        assert fits == sorted(fits, reverse=True)
        assert 0 <= fits[-1] <= fits[0] <= 1


def test_reworded_duplicates_cost_few_screens(kiln, waiting):
    """The aim is 1.35, which takes the semantic extra. This is one screen over the figure in the manual."""
    found = scoring.figures(scoring.count(kiln.stacks(waiting, sequential=True), FAMILIES))
    assert found["screens"] <= 1.41
    assert found["hidden"] == 0


def test_the_order_of_arrival_changes_nothing(features, kiln, waiting):
    assert Backlog(features[::-1]).stacks(waiting[::-1]) == kiln.stacks(waiting)


def test_a_list_worked_in_turn_has_the_same_stacks(kiln, waiting):
    sequential, live = kiln.stacks(waiting, sequential=True), kiln.stacks(waiting)
    assert [stack.reports for stack in sequential] == [stack.reports for stack in live]


@pytest.mark.parametrize("seed", range(5))
def test_no_stack_holds_two_verdicts_or_a_pair_ruled_apart(kiln, waiting, seed):
    rng = Random(seed)
    groups = [replace(group, decided=rng.random() < 0.3) for group in waiting]
    same = [(a, b) for a, b in combinations(FAMILIES, 2) if FAMILIES[a] == FAMILIES[b]]
    apart, decided = rng.sample(same, len(same) // 2), {group.id for group in groups if group.decided}
    stacks = kiln.stacks(groups, apart)
    targets = [stack.decided for stack in stacks if stack.decided]
    assert len(targets) == len(set(targets))
    for stack in stacks:
        assert decided.isdisjoint(stack.groups + stack.nearby)
        held, offered = {*stack.groups, stack.decided}, {*stack.nearby, *dict(stack.similar)}
        for pair in map(set, apart):
            assert not pair <= held
            assert not (pair & held and pair & offered)


def test_a_handful_of_reports_is_enough(refunds):
    stacks = refunds.stacks(singles(f"r{at}" for at in range(6)))
    assert sorted(sorted(stack.reports) for stack in stacks) == [["r0", "r1", "r2", "r3"], ["r4"], ["r5"]]


def test_late_copies_gather_as_one_stack_on_the_verdict(refunds):
    (stack,) = refunds.stacks([Group("accepted", ("r0",), decided=True), *singles(["r1", "r2", "r3"])])
    assert (stack.decided, sorted(stack.reports)) == ("accepted", ["r1", "r2", "r3"])


def test_an_audit_item_attracts_its_repeats(refunds):
    stacks = refunds.stacks([Group("known", ("r6",), decided=True), *singles(f"r{at}" for at in range(6))])
    assert [(stack.decided, len(stack.reports)) for stack in stacks] == [("known", 4), (None, 1), (None, 1)]


def test_a_second_verdict_on_the_bug_is_named_as_similar(refunds):
    decided = [Group(name, (name,), decided=True) for name in ("r0", "r1")]
    for stack in refunds.stacks(decided + singles(["r2", "r3"])):
        assert {stack.decided, *dict(stack.similar)} == {"r0", "r1"}


def test_a_finding_stays_whole_and_its_stranger_comes_last(refunds):
    (stack,) = refunds.stacks([Group("merged", ("r0", "r1", "r2", "r4"))])
    assert stack.reports[-1] == "r4"
    assert stack.fit["r4"] < 0.5


@pytest.mark.parametrize(
    "other",
    [
        templated("/account/invoices", "term"),
        templated("/cabins/search", "region"),
        tuple(text.replace("www.fernbank", "staff.larkmoor") for text in templated("/cabins/search", "term")),
    ],
    ids=["route", "parameter", "host"],
)
def test_a_form_filled_in_for_another_place_stacks_apart(other):
    form = templated("/cabins/search", "term")
    assert stacked(reports(form, other, form)) == [["r0", "r2"], ["r1"]]


def test_a_report_that_names_no_place_does_not_bridge_two():
    one, other = templated("/cabins/search", "term"), templated("/account/invoices", "year")
    for stack in stacked(reports(one, other, templated("", "term"))):
        assert not {"r0", "r1"} <= set(stack)


def test_copies_that_each_add_a_few_words_make_one_stack():
    endings = ["Found by Ada on Monday.", "Tested in Firefox yesterday.", "Video to follow soon."]
    assert stacked(reports(*((STORY[0], f"{STORY[1]} {end}") for end in endings))) == [["r0", "r1", "r2"]]


@pytest.mark.parametrize("count", [2, 3, 10, 40])
def test_reports_in_unknown_words_that_share_none_stand_alone(count):
    strangers = [(unique_text((at, "title"), 6), unique_text(at)) for at in range(count)]
    stacks = stacked(reports(*strangers, STORY, STORY, *RETOLD))
    assert all([f"r{at}"] in stacks for at in range(count))


def test_a_reworded_flood_on_a_web_program_with_other_repeats_is_one_stack():
    bugs = tomllib.loads((Path(__file__).parents[2] / "bounty/demo/data/launch.toml").read_text())
    told = [(bug, (row["title"], row["body"])) for bug, rows in bugs.items() for row in rows]
    copies = [replace(document(row), id=f"copy {row['id']}") for row in ROWS[::3]]
    documents = [*reports(*(text for _, text in told)), *map(document, ROWS), *copies]
    bug_of = {f"r{at}": bug for at, (bug, _) in enumerate(told)}
    largest = max(stacked(documents), key=len)
    right = [bug_of.get(name) for name in largest].count("fork-copies-secrets")
    assert right >= 0.75 * len(bugs["fork-copies-secrets"])
    assert right >= 0.9 * len(largest)


def test_hundreds_of_copies_make_one_stack():
    copy = extract(Document("", *STORY))
    names = list(map(str, range(400)))
    (stack,) = Backlog([replace(copy, id=name) for name in names]).stacks(singles(names))
    assert len(stack.reports) == 400


@pytest.mark.parametrize("texts", [[], [STORY], [("", "")], [("", ""), ("", "")], [("", ""), STORY]])
def test_few_or_empty_reports_stand_alone(texts):
    assert stacked(reports(*texts)) == [[f"r{at}"] for at in range(len(texts))]


def test_nothing_is_stacked_when_all_is_decided(refunds):
    assert refunds.stacks([Group("accepted", ("r0", "r1"), decided=True)]) == []


@pytest.mark.parametrize("embedded", [1, 3], ids=["some", "all"])
def test_reports_stack_while_the_semantic_extra_is_being_turned_on(embedded):
    found = [extract(each) for each in reports(STORY, STORY, templated("/a/search", "q"))]
    vectors = np.random.default_rng(0).integers(-99, 99, (2, 768), np.int8)[[0, 0, 1]]
    found[:embedded] = [replace(each, embedding=vectors[at]) for at, each in enumerate(found[:embedded])]
    stacks = Backlog(found).stacks(singles(["r0", "r1", "r2"]))
    assert [sorted(stack.reports) for stack in stacks] == [["r0", "r1"], ["r2"]]


def test_pairs_grow_with_the_reports_and_not_with_their_square(features, monkeypatch):
    monkeypatch.setattr(pairs, "_CELL", 200)
    many = [replace(each, id=f"{turn} {each.id}") for turn in range(5) for each in features]
    first, _ = pairs.candidate_pairs(vectors_of(many))
    assert len(first) <= 45 * len(many)
