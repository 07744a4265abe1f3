from dataclasses import replace
from random import Random

import pytest

from tests.support.reports import STORY, Inbox, document, invented_rows, templated
from tests.support.words import unique_text
from triage.dedup.engine import Engine, Features, Search
from triage.dedup.training.variants import stuffed
from triage.dedup.types import Document

ROWS = invented_rows()
DISTINCT = list({row["family"]: document(row) for row in ROWS if row["family"]}.values())
ORIGINAL = Document("original", *STORY, reporter="ada")


@pytest.fixture(params=[0, 30], ids=["empty program", "program with no duplicates"])
def inbox(request):
    return Inbox(DISTINCT[: request.param])


def linked_to(outcome):
    return outcome.sure and outcome.sure.member


EDITS = {
    "exact": lambda text: text,
    "first half": lambda text: text[: len(text) // 2],
    "last part": lambda text: text.split("\n", 2)[2],
    "reworded": lambda text: (
        f"Hi,\n{text.replace('cancelled', 'called off').replace('money', 'cash')}\nThanks!"
    ),
    "capitals": lambda text: text.upper(),
    "invisible characters": lambda text: text.replace("e", "e\u200b"),
}


def test_nine_in_ten_copies_are_linked_from_any_account(inbox):
    inbox.send(ORIGINAL)
    cases = [(edit, reporter) for edit in EDITS for reporter in ("ada", "bo", None)]
    missed = [
        (edit, reporter)
        for edit, reporter in cases
        if linked_to(inbox.ask(Document("copy", STORY[0], EDITS[edit](STORY[1]), reporter))) != "original"
    ]
    assert len(missed) <= len(cases) / 10, missed


@pytest.mark.parametrize("reporter", ["ada", "bo"])
@pytest.mark.parametrize(
    "place", [("/help/search", "term"), ("/cabins/search", "region")], ids=["route", "parameter"]
)
def test_a_form_filled_in_for_another_place_is_never_linked(inbox, place, reporter):
    inbox.send(Document("first", *templated("/cabins/search", "term"), reporter="ada"))
    outcome = inbox.ask(Document("second", *templated(*place), reporter=reporter), threshold=0.5)
    assert outcome.sure is None


def test_a_step_that_two_forms_share_does_not_make_them_one_bug(inbox):
    def report(name, route):
        title, body = templated(route, "term")
        return Document(name, title, body.replace("any account", "any account at /account/login"), "ada")

    inbox.send(report("first", "/cabins/search"))
    assert inbox.ask(report("second", "/gifts/preview")).sure is None


def test_the_same_route_parameter_and_class_from_two_people_is_linked(inbox):
    inbox.send(Document("first", *templated("/cabins/search", "term"), reporter="ada"))
    body = "GET /cabins/search?term=<img src=x onerror=print()> pops in Firefox. term param comes back raw"
    outcome = inbox.ask(Document("second", "cross site scripting on cabin finder", body, reporter="bo"))
    assert linked_to(outcome) == "first"
    assert {"Same route", "Same parameter", "Same weakness"} <= set(outcome.sure.evidence["reasons"])


def test_another_class_on_the_same_route_and_parameter_is_not_linked(inbox):
    inbox.send(Document("first", *templated("/cabins/search", "term"), reporter="ada"))
    body = "GET /cabins/search?term=' OR SLEEP(5)-- takes five seconds. The term parameter reaches the query."
    assert inbox.ask(Document("second", "SQL injection on cabin finder", body, reporter="bo")).sure is None


def test_a_report_stuffed_with_every_endpoint_is_the_original_of_nothing():
    inbox = Inbox([stuffed(DISTINCT, Random(1)), *DISTINCT])
    assert inbox.stream.group_with(f"{DISTINCT[0].id}-stuffed") == [f"{DISTINCT[0].id}-stuffed"]


def test_unrelated_text_is_not_linked():
    inbox = Inbox(Document(str(n), unique_text((n, "title"), 6), unique_text(n)) for n in range(40))
    assert len(inbox.stream.groups) == 40


@pytest.mark.parametrize("title", ["", "XSS", "Security issue"])
def test_two_reports_with_nothing_in_them_are_not_one_bug(inbox, title):
    inbox.send(Document("first", title, reporter="ada"))
    assert inbox.ask(Document("second", title, reporter="bo")).sure is None


def test_reports_in_other_scripts_are_matched():
    texts = [
        (
            "修改头像接口存在越权",
            "普通用户可以通过修改请求中的用户编号来替换其他用户的头像，服务器没有检查权限。",
        ),
        ("Утечка токена в журнале", "Приложение записывает токен доступа в общий журнал при каждом входе."),
    ]
    inbox = Inbox(Document(str(n), *text) for n, text in enumerate(texts))
    assert [linked_to(inbox.ask(Document("copy", *text))) for text in texts] == ["0", "1"]


def test_a_later_report_changes_no_earlier_answer():
    documents = [document(row) for row in ROWS[:50]]
    assert Inbox(documents).outcomes[:30] == Inbox(documents[:30]).outcomes


def test_a_threshold_of_one_links_nothing_and_an_excluded_group_is_not_offered():
    inbox, copy = Inbox([ORIGINAL]), replace(ORIGINAL, id="copy")
    assert inbox.ask(copy, threshold=1).sure is None
    assert inbox.ask(copy, search=Search(exclude={"original"})).candidates == []


def test_a_match_is_shown_through_a_confirmed_member():
    longer = Document("longer", STORY[0], f"{STORY[1]}\nIt also works for vouchers.")
    sure = Inbox([ORIGINAL, longer]).ask(replace(longer, id="copy")).sure
    assert (sure.member, sure.nearest) == ("original", "longer")


def test_an_index_loaded_afresh_answers_like_one_that_lived_through_edits_and_verdicts():
    lived, fresh = Engine(), Engine()
    features = [lived.extract(document(row)) for row in ROWS]
    for number, each in enumerate(features[:80]):
        draft = replace(features[-1 - number % 20], id=each.id) if number % 7 == 0 else each
        lived.add(draft, group=each.id, confirmed=False)
    for row, each in zip(ROWS[:80], features, strict=False):
        lived.add(each, group=row["family"] or each.id, confirmed=True)
        fresh.add(Features.from_bytes(each.to_bytes()), group=row["family"] or each.id, confirmed=True)
    assert [lived.match(each) for each in features[70:]] == [fresh.match(each) for each in features[70:]]


@pytest.mark.parametrize("held", [0, 20, 30], ids=["empty", "its table grows", "in between"])
def test_what_was_only_supposed_leaves_no_trace(held):
    supposed, plain = Engine(), Engine()
    features = [plain.extract(document(row)) for row in ROWS[:50]]
    for engine in (supposed, plain):
        for each in features[:held]:
            engine.add(each, group=each.id, confirmed=True)
    with supposed.supposing():
        for each in features[held : held + 10]:
            supposed.add(each, group=features[0].id, confirmed=False)
        assert supposed.match(replace(features[held], id="copy")).sure.nearest == features[held].id
    for each in reversed(features[held:]):
        assert supposed.match(each) == plain.match(each)
        for engine in (supposed, plain):
            engine.add(each, group=each.id, confirmed=True)


def test_a_decision_moves_a_whole_group_but_only_one_automatic_link():
    inbox = Inbox([ORIGINAL, replace(ORIGINAL, id="a"), replace(ORIGINAL, id="b"), *DISTINCT[:2]])
    first, second = (each.id for each in DISTINCT[:2])
    inbox.stream.decide("a", original=first)
    inbox.stream.decide("original", original=second)
    assert inbox.stream.groups == {first: [first, "a"], second: [second, "original", "b"]}
