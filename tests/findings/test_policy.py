"""Splitting a pasted policy into exclusions."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.findings.reasons.editing import LONGEST_POLICY
from triage.findings.reasons.policy import identity, short_name, split

TWO = ["Social engineering", "Self-XSS on *.example.com"]
LONG = "Attacks that need a man in the middle, or physical access to the"


@pytest.mark.parametrize(
    "marks",
    [
        *(
            (mark, mark)
            for mark in ("", "- ", "-", "* ", "+ ", "•", "•\t", "\u2013 ", "\uf0b7 ", "o\t", "❌ ")
        ),
        *(("1. ", "2. "), ("9) ", "10) "), ("(a) ", "(b) "), ("i. ", "ii. "), ("4.1 ", "4.2. ")),
        *(("- [ ] ", "- [x] "), ("> - ", "> - "), ("    * ", "    * ")),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_any_kind_of_list_is_read(marks, end):
    lines = [
        "Out of scope",
        "The following issues are not eligible:",
        *map("".join, zip(marks, TWO, strict=True)),
    ]
    parts = split(end.join(lines))
    assert (parts.exclusions, parts.left_out) == (TWO, lines[:2])


@pytest.mark.parametrize(
    ("text", "exclusions"),
    [
        (
            "## Web\n- **Self-XSS** (see [this](https://a.example))\n**Apps**\n* `__init__` _only_",
            ["Self-XSS (see this)", "`__init__` only"],
        ),
        ("Rules\n=====\n- A b\n\n---\n- a, B.\n\nThank you for reading.", ["A b"]),
        (
            f"- {LONG}\nUSB port\n- Old\n  Browsers\n\n  And plugins",
            [f"{LONG} USB port", "Old Browsers And plugins"],
        ),
        (f"{LONG}\nUSB port\nSpam\nclickjacking", [f"{LONG} USB port", "Spam", "clickjacking"]),
        ("- Spam\nFor the contracts, we exclude:\n- Gas; and\n- Dust.", ["Spam", "Gas", "Dust."]),
        (
            "- Missing headers:\n  - CSP\n  - HSTS\n- Spam",
            ["Missing headers: CSP", "Missing headers: HSTS", "Spam"],
        ),
        ("1. Exclusions\n1.1 Spam\n1.2 Gas", ["Spam", "Gas"]),
        ("- 2.0 clients\n- 1.5 is too old", ["2.0 clients", "1.5 is too old"]),
        ("| Kind | Why |\n|---|---|\n| Spam | No impact |", ["Spam: No impact"]),
        ("• Spam • Gas", ["Spam", "Gas"]),
        ("- Spam\n- Exception traces\n- Note titles", ["Spam", "Exception traces", "Note titles"]),
        ("Application\nSpam\nGeneral\nGas\nMobile\nRooted phones", ["Spam", "Gas", "Rooted phones"]),
        ("All Categories:\n- Spam\nContracts:\n- Gas", ["Spam", "Contracts: Gas"]),
        (
            "# Exclusions\n## Self-XSS\nIt harms nobody.\n\n**Rate limits**\nWe know.",
            ["Self-XSS. It harms nobody.", "Rate limits. We know."],
        ),
        (f"a.example/{'b' * 50}\nc.example", [f"a.example/{'b' * 50}", "c.example"]),
        ("# Out of scope\n- Spam\n# Disclosure Policy\n- Ask first\nResponse targets\n- 2 days", ["Spam"]),
        (
            "Spam is out of scope. So is DoS, e.g. Slowloris. Unless it is one request.",
            ["Spam is out of scope.", "So is DoS, e.g. Slowloris. Unless it is one request."],
        ),
        ("", []),
    ],
)
def test_markup_wrapping_and_nesting(text, exclusions):
    assert split(text).exclusions == exclusions


@pytest.mark.parametrize(
    ("text", "exclusions"),
    [
        ("- DoS\n  - Except by one request", ["DoS (Except by one request)"]),
        (
            "- DoS is out of scope\n  - Crashes are still in scope",
            ["DoS is out of scope (Crashes are still in scope)"],
        ),
        (
            "- DoS is out of scope, unless:\n  - one request\n  - no login",
            ["DoS is out of scope, unless: one request; no login"],
        ),
        ("# In scope\n- RCE\n## Web\n- SQL injection\n# Not in scope\n- Spam", ["Spam"]),
        ("Qualifying vulnerabilities:\n- RCE\nNon-qualifying vulnerabilities:\n- Spam", ["Spam"]),
        ("- Spam\n\nHowever, we do accept the following:\n- Stored XSS", ["Spam"]),
        ("- Spam\n\nExceptions:\n- Stored XSS", ["Spam"]),
        ("We are interested in:\n- RCE\nWe are not interested in:\n- Spam\nFocus areas\n- SSRF", ["Spam"]),
        ("In Scope Targets\nStored XSS\nOut of Scope Targets\nSpam\nGas", ["Spam", "Gas"]),
        ("| Kind | Status |\n|-|-|\n| RCE | In scope |\n| Spam | Not in scope |", ["Spam: Not in scope"]),
        ("- In scope: RCE\n- Spam\n- Stored XSS is in scope", ["Spam"]),
        ("- Self-XSS, but stored XSS is in scope", ["Self-XSS, but stored XSS is in scope"]),
        ("- Copies of hosts that are in scope", ["Copies of hosts that are in scope"]),
        (
            "- DoS\n- Note: a crash is in scope\n- Redirects.\nException: those that leak a token.",
            ["DoS (Note: a crash is in scope)", "Redirects (Exception: those that leak a token)"],
        ),
        ("- Oracle data\n  - Not to exclude flash loans", ["Oracle data (Not to exclude flash loans)"]),
        ("# Rewards\n- Critical: $5,000\n# Known issues\n- Dust", ["Dust"]),
    ],
)
def test_what_the_policy_lets_in_never_becomes_an_exclusion(text, exclusions):
    assert split(text).exclusions == exclusions


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("Self-XSS.", "Self-XSS"),
        ("Social engineering (e.g. phishing) of staff", "Social engineering of staff"),
        ("Reports of missing `SPF` records are out of scope.", "missing SPF records"),
        ("Open redirects, unless they leak a token", "Open redirects"),
        (f"{LONG} device", "Attacks that need a man in the middle, or physical access…"),
        (
            "Clickjacking on pages that have no sensitive actions of any kind",
            "Clickjacking on pages that have no sensitive actions of any…",
        ),
        ("Missing best practices in the configuration of our mail: DMARC", "Missing best practices: DMARC"),
        ("x" * 200, "x" * 60 + "…"),
    ],
)
def test_an_exclusion_is_named_by_its_first_words(sentence, name):
    assert short_name(sentence) == name


@given(
    st.lists(
        st.sampled_from([*"-*•#|>:.;_`([\n\n  ", "1.", "a", "Spam", "unless", "\n- ", "\n  - "]), max_size=30
    )
)
def test_the_list_that_the_page_shows_splits_into_the_same(pieces):
    found = split("".join(pieces)).exclusions
    again = split("\n".join(f"- {each}" for each in found)).exclusions
    assert list(map(identity, again)) == list(map(identity, found))
    assert all(identity(short_name(each)) for each in found)


@pytest.mark.parametrize(
    "piece", ["*a ", "_a", "[a", " ", "a and ", "- a\n ", "`", ", ", "apps", "\n- but", "> ", "- if:\n"]
)
def test_the_longest_text_is_split_at_once(piece):
    started = time.process_time()
    for sentence in split("- a" + piece * (LONGEST_POLICY // len(piece)) + "!").exclusions:
        short_name(sentence[:1000])
    assert time.process_time() - started < 2
