from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.dedup.test_hostile_text import DOCUMENTS, QUICK
from triage.dedup.digest import digests
from triage.dedup.types import Document

CAUSE = "The `refund` function does not lower `lockedBalance`, so the owner's share is counted too low."
FULL = f"""Hello team,

## Summary
The raffle contract sells tickets and holds the money until a draw. {CAUSE}

https://github.com/example/raffle/blob/main/Raffle.sol#L88

```solidity
// This does not check anything, because the caller is not validated here.
function refund(address player) external {{ send(player); }}
```

## Steps to reproduce
1. Buy a ticket and cancel the raffle.
2. Call `refund()` and read the locked balance.

## Impact
The revenue of later raffles is stuck in the contract.

## Recommendation
Subtract the refunded amount from `lockedBalance` in `refund()`.
"""
FIX = "\n## Recommendation\nSubtract each refunded amount from `lockedBalance`."
RAFFLE = [
    Document("full", "Refunds leave the locked balance too high", FULL),
    Document(
        "b", "lockedBalance is stale", "After `refund()` pays a player, `lockedBalance` is not reduced." + FIX
    ),
    Document(
        "c", "Revenue is stuck", "The owner cannot collect since `refund()` forgets `lockedBalance`." + FIX
    ),
    Document(
        "d", "Bad accounting in refund", "No line of `refund()` subtracts from `lockedBalance` at all." + FIX
    ),
    Document(
        "e", "refund() skips lockedBalance", "A cancelled raffle keeps its money locked for ever." + FIX
    ),
]
STRANGER = Document(
    "stranger",
    "Roles cannot be revoked",
    "`setRole()` ignores its status and always grants.\n## Fix\nClear the bit when status is false.",
)


def redirect(name, host="shop.example", route="/login", parameter="next", more=""):
    body = f"Open https://{host}{route}?{parameter}=//x and the site redirects without a check. {more}"
    return Document(name, "Open redirect", body)


REDIRECTS = [redirect(name) for name in "abc"]


def sentence(body, title="A bug"):
    return digests([Document("1", title, body)])["1"].sentence


def test_the_sentence_is_the_cause_and_not_a_greeting_code_or_the_fix():
    assert digests(RAFFLE)["full"].sentence == CAUSE


def test_the_sentence_does_not_repeat_the_title():
    title = "The export does not check the invoice's owner"
    assert sentence(f"{title}. It loads any row by its number.", title) == "It loads any row by its number."


def test_a_sentence_that_was_wrapped_by_hand_is_whole():
    lines = ["The parser of the header does not check the length that the", "server sent before it copies."]
    assert sentence("\n".join(lines)) == " ".join(lines)


def test_a_long_sentence_is_cut_between_words():
    shown = sentence("The server does not check " + "the owner of this row and " * 30)
    assert len(shown) <= 300
    assert shown.endswith(("the…", "owner…", "of…", "this…", "row…", "and…"))


@pytest.mark.parametrize(
    "body", ["", "Hi team,\nThanks for your time today", "https://a.example/x", "```\nit is not a b\n```"]
)
def test_a_report_may_have_no_sentence(body):
    assert sentence(body) == ""


def test_typical_members_have_no_differences():
    for stack in (RAFFLE, REDIRECTS, RAFFLE[:2], RAFFLE[:1]):
        assert not any(digest.differences for digest in digests(stack).values())


def test_a_stranger_stands_out_as_a_member_or_nearby():
    for found in (digests([*RAFFLE, STRANGER]), digests(RAFFLE, others=[STRANGER])):
        function, fix = found.pop("stranger").differences
        assert function == "Function `setRole`"
        assert fix == "Another fix: Clear the bit when status is false."
        assert not any(digest.differences for digest in found.values())


@pytest.mark.parametrize(
    ("odd", "remark"),
    [
        (redirect("odd", host="blog.example"), "Host blog.example"),
        (redirect("odd", route="/api/v2/export"), "Route /api/v2/export"),
        (redirect("odd", parameter="back"), "Parameter `back`"),
        (redirect("odd", more="This leads to account takeover."), "Higher impact: account takeover"),
    ],
)
def test_one_other_place_or_impact_is_named(odd, remark):
    assert digests([*REDIRECTS, odd])["odd"].differences == [remark]
    assert digests(REDIRECTS[:1], others=[odd])["odd"].differences == [remark]


def test_an_impact_that_is_denied_is_not_higher():
    odd = redirect("odd", more="It does not lead to account takeover.")
    assert digests([*REDIRECTS, odd])["odd"].differences == []


def test_nearby_reports_do_not_change_what_is_usual():
    nearby = [redirect(f"near{n}", parameter="back") for n in range(9)]
    found = digests(REDIRECTS, others=nearby)
    assert [found[name].differences for name in ("a", "near0")] == [[], ["Parameter `back`"]]


def test_the_clearest_report_is_complete_and_of_a_readable_length():
    padded = replace(RAFFLE[0], id="padded", body=FULL + "\nThe log goes on for one more line." * 2000)
    found = digests([padded, *RAFFLE])
    assert max(found, key=lambda name: found[name].clarity) == "full"


def test_an_edited_report_is_read_again():
    assert sentence("The form does not check its token.") != sentence("The page does not escape the name.")


@QUICK
@given(st.lists(DOCUMENTS, max_size=5), st.lists(DOCUMENTS, max_size=2))
def test_any_reports_get_digests(members, others):
    found = digests(members, others=others)
    assert found.keys() == {report.id for report in members + others}
    assert all(len(digest.sentence) <= 300 and len(digest.differences) <= 3 for digest in found.values())


@pytest.mark.parametrize(
    "unit", ["a", "/a", "[a](", "not so. It is ", "steal ", "**", "## Fix\n", "f(x) ", " "]
)
def test_a_megabyte_leaves_a_short_digest(unit):
    text = unit * (1_000_000 // len(unit))
    digest = digests([*RAFFLE, Document("1", text, text, text, text, text)])["1"]
    assert len(digest.sentence) + sum(map(len, digest.differences)) < 800
