import hashlib
import time

import pytest

from triage.dedup.precedent import VERSION, Case, Exclusion, Verdict, claim_of, precedent_for, same_kind

INFORMATIVE, NAMED = Verdict(False, "informative"), Verdict(False, "not_applicable", "No impact")
LOW, HIGH = Verdict(True, severity="low"), Verdict(True, severity="high")

KINDS = {
    "mail": [
        (
            "No SPF record on kiln.test",
            "kiln.test publishes no SPF record, so anyone can send mail in its name.",
        ),
        (
            "Email spoofing",
            "I looked up the TXT records of shop.example.com. SPF is missing. I sent a fake email.",
        ),
        (
            "Missing DMARC and SPF for mail.glaze.test",
            "Hello team,\nA phisher could forge mail from your domain.",
        ),
        ("SPF not configured (pots.example.org)", ""),
    ],
    "header": [
        ("Missing HSTS header on app.kiln.test", "The response has no Strict-Transport-Security header."),
        (
            "Security headers not set",
            "curl -I https://cdn.example.com shows no HSTS or X-Content-Type-Options.",
        ),
        (
            "No Content-Security-Policy on docs.glaze.test",
            "The header is missing. This could make XSS worse.",
        ),
        (
            "api.pots.test lacks security headers",
            "## Summary\nHSTS is absent.\n## Impact\nIt may allow account takeover.",
        ),
    ],
    "self-XSS": [
        (
            "Self-XSS in the nickname field",
            "Type <img src=x onerror=alert(1)> as your nickname. An alert opens.",
        ),
        ("Self XSS on shop.example.com/cart", "Paste the payload into the coupon box and the script runs."),
        (
            "XSS in the draft editor (self-XSS)",
            "The script runs only in my own browser, as drafts are private.",
        ),
        ("Self-XSS via search box", "The victim pastes a script tag into the search box, and sees an alert."),
    ],
    "admin": [
        (
            "Centralization risk in Vault",
            "A malicious owner can call `setFee` with 100% and take the deposits.",
        ),
        ("Owner can rug users", "If the owner key leaks, `sweep()` in Pool.sol sends every token away."),
        (
            "A compromised admin can change the oracle",
            "`setOracle` has no timelock. This is a centralization risk.",
        ),
        ("Malicious admin can pause withdrawals for ever", "Staking.sol gives the admin too much power."),
    ],
    "fee": [
        (
            "Fee-on-transfer tokens break `deposit`",
            "The vault credits the amount asked for, not that received.",
        ),
        ("Router does not support fee on transfer tokens", "`swap` assumes that the whole amount arrives."),
        ("Deflationary tokens leave the pool short", "With a fee-on-transfer token, the balance is too low."),
        ("Wrong accounting for fee-on-transfer tokens in Escrow.fund", ""),
    ],
    "zero": [
        ("Missing zero address check in the constructor", "`treasury` can be set to address(0)."),
        ("`setKeeper` accepts address(0)", "There is no zero address validation."),
        ("No zero-address check in Minter.initialize", "A mistake would need a new deployment."),
        ("Lack of zero address validation for `recipient`", ""),
    ],
}
SERIOUS = [
    ("SQL injection in search", "A quote in the sort parameter of kiln.test/search dumps the database."),
    (
        "Stored XSS in the nickname field",
        "Type <img src=x onerror=alert(1)> as your nickname. It runs for every visitor.",
    ),
    (
        "Read any invoice",
        "Changing the id in /api/invoices/7 returns another customer's invoice on kiln.test.",
    ),
    ("SSRF in webhooks", "The server fetches any address, including the cloud metadata service."),
    ("Reentrancy in `withdraw`", "The balance is updated after the call, so an attacker drains the vault."),
]
POLICY = [
    "Missing SPF/DKIM/DMARC records",
    "Clickjacking on pages with no sensitive action",
    "Self-XSS",
    "Missing HSTS header",
    "Rate limiting on non-authentication endpoints",
    "XSS in the legacy forum",
    "SSRF without demonstrated impact",
    "Open redirects on go.kiln.test",
    "Issues that need a trusted admin to act maliciously",
    "Spelling mistakes in translations",
]
EXCLUSIONS = [Exclusion(at, line, Verdict(False, "out_of_scope", line)) for at, line in enumerate(POLICY)]


def decided(*pairs: tuple[tuple[str, str], Verdict]) -> list[Case]:
    return [Case(at, claim_of(*report), verdict) for at, (report, verdict) in enumerate(pairs)]


def after(kind: str, *verdicts: Verdict, exclusions=()):
    """Precedent for the last report of a kind, in a program that accepted everything else."""
    cases = decided(*zip(KINDS[kind], verdicts, strict=False), *((report, HIGH) for report in SERIOUS))
    return precedent_for([claim_of(*KINDS[kind][3])], cases, exclusions)


@pytest.mark.parametrize("kind", KINDS)
def test_a_few_rejections_are_offered_for_the_same_claim_on_another_target(kind):
    found = after(kind, INFORMATIVE, INFORMATIVE, INFORMATIVE)

    assert {each.id for each in found.cases} == {0, 1, 2}
    assert found.offer == INFORMATIVE
    assert found.departs(LOW)
    assert not found.departs(NAMED)


def test_mixed_verdicts_are_shown_but_neither_offered_nor_departed_from():
    found = after("mail", INFORMATIVE, LOW, INFORMATIVE)

    assert (len(found.cases), found.offer) == (3, None)
    assert not found.departs(LOW)
    assert not found.departs(INFORMATIVE)


def test_two_cases_are_enough_only_with_a_named_reason():
    assert after("zero", NAMED, NAMED).offer == NAMED
    assert after("zero", INFORMATIVE, INFORMATIVE).offer is None
    assert after("zero", NAMED).offer is None


def test_a_reason_or_severity_is_offered_only_if_the_cases_agree_on_it():
    assert after("mail", NAMED, NAMED, INFORMATIVE).offer == NAMED
    assert after("mail", NAMED, INFORMATIVE, INFORMATIVE).offer == INFORMATIVE
    assert after("mail", NAMED, NAMED, NAMED._replace(reason="Other")).offer == NAMED._replace(reason="")
    agreed, split = after("fee", LOW, LOW, LOW), after("fee", LOW, LOW, HIGH)
    assert (agreed.offer, split.offer) == (LOW, Verdict(True))
    assert [agreed.departs(each) for each in (LOW, HIGH, NAMED)] == [False, True, True]
    assert [split.departs(each) for each in (LOW, HIGH, NAMED)] == [False, False, True]


@pytest.mark.parametrize("report", SERIOUS)
def test_a_program_that_rejects_everything_offers_nothing_for_another_kind(report):
    cases = decided(*((each, NAMED) for reports in KINDS.values() for each in reports * 5))

    assert precedent_for([claim_of(*report)], cases, EXCLUSIONS).offer is None


def test_a_graver_claim_is_neither_offered_for_rejection_nor_ticked():
    graver = (
        "Self-XSS leads to account takeover",
        "I forced the self-XSS on a victim and stole the session.",
    )
    found = precedent_for(
        [claim_of(*graver)], decided(*((each, NAMED) for each in KINDS["self-XSS"])), EXCLUSIONS
    )
    title, body = KINDS["self-XSS"][0]
    copies = {1: f"{body} I stole the session.", 2: f"{body} I tried it twice."}
    waiting = {at: claim_of(title, text) for at, text in copies.items()}
    others = same_kind([claim_of(title, body)], waiting | {3: claim_of(*KINDS["self-XSS"][1])})

    assert (len(found.cases), len(found.exclusions), found.offer) == (4, 1, None)
    assert not found.departs(HIGH)
    assert {each.id: each.sure for each in others} == {1: False, 2: True, 3: False}
    assert min(each.likeness for each in others if each.id in copies) > 0.8


@pytest.mark.parametrize("kind", KINDS)
def test_others_of_the_same_kind_are_listed_for_a_report_or_a_stack(kind):
    waiting = [report for reports in KINDS.values() for report in reports[2:]] + SERIOUS
    others = {at: claim_of(*report) for at, report in enumerate(waiting)}

    for size in (1, 2):
        found = same_kind([claim_of(*each) for each in KINDS[kind][:size]], others)
        assert {waiting[each.id] for each in found} == set(KINDS[kind][2:])


def test_a_shared_form_host_and_product_make_no_likeness():
    form = (
        "> Thanks for your report! Please fill in every section below.\n## Summary\nIn Kilnworks at "
        "https://app.kiln.test/studio/v2/shelves/, {}\n## Steps To Reproduce\n1. Open it and see the "
        "attached video.\n## Impact\nAn attacker can exploit this vulnerability in Kilnworks.\nBest regards"
    )
    one, other = (claim_of("", form.format(text)) for text in ("coupons stack.", "avatars outlive deletion."))

    assert same_kind([one], {1: other}) == []


@pytest.mark.parametrize(
    ("title", "body", "shown", "offered"),
    [
        (*KINDS["mail"][1], 0, True),
        (*KINDS["mail"][3], 0, True),
        ("UI redressing on the about page", "It can be framed by any site.", 1, True),
        (
            "Clickjacking on the closing page",
            "One click on the framed button will delete the account.",
            1,
            False,
        ),
        (*KINDS["self-XSS"][2], 2, True),
        ("Stored XSS in comments", "This is not a self-XSS: whoever opens the thread runs it.", None, False),
        (*KINDS["header"][0], 3, True),
        (
            "XSS through a clickjacking frame",
            "Clickjacking drags a script in. UI redressing hides it.",
            1,
            False,
        ),
        (*KINDS["header"][2], 3, False),
        ("HSTS bypass with a trailing dot", "The client ignores the HSTS header for such a host.", 3, False),
        ("No rate limit on the feedback form", "I sent it 500 times.", 4, True),
        ("No rate limit on login", "I tried 500 passwords.", 4, False),
        ("XSS in the legacy forum", "A signature can hold a script.", 5, True),
        ("XSS in checkout", "The street field can hold a script.", None, False),
        (*SERIOUS[3], 6, False),
        ("Open redirect on pay.kiln.test", "The next parameter takes any address.", 7, False),
        (*KINDS["admin"][0], 8, True),
        ("Spelling mistake in the German translation", "", 9, True),
        (SERIOUS[0][0], f"{SERIOUS[0][1]} By the way, you have no SPF record.", None, False),
        (
            "Coupons stack",
            "A coupon can be applied again and again. The page also allows clickjacking.",
            1,
            False,
        ),
    ],
)
def test_an_exclusion_is_shown_if_it_fits_and_offered_if_it_fits_well(title, body, shown, offered):
    found = precedent_for([claim_of(title, body)], [], EXCLUSIONS)

    assert [each.id for each in found.exclusions] == ([] if shown is None else [shown])
    assert found.offer == (EXCLUSIONS[shown].verdict if offered else None)
    assert found.departs(LOW) == offered


def test_real_verdicts_outweigh_an_exclusion():
    found = after("mail", LOW, LOW, exclusions=EXCLUSIONS)

    assert (len(found.exclusions), found.offer) == (1, None)
    assert not found.departs(LOW)
    assert after("mail", NAMED, NAMED, NAMED, exclusions=EXCLUSIONS).offer == NAMED


def test_empty_text_is_like_nothing():
    empty = claim_of("", "")
    found = precedent_for([empty], [Case(at, empty, NAMED) for at in range(3)], [Exclusion(1, "", NAMED)])

    assert (found.cases, found.exclusions, found.offer) == ([], [], None)
    assert same_kind([], {1: empty}) == same_kind([empty], {}) == []


@pytest.mark.parametrize("unit", ["a.", "/", " /a", "a-", "xss ", "could ", "\n", "é漢\ud800\x00", "not a "])
def test_huge_text_is_read_quickly_into_a_small_claim(unit):
    claim_of("warm", "up")
    started = time.process_time()

    assert len(claim_of(unit * 10_000, unit * 1_000_000)) == 194
    assert time.process_time() - started < 0.3


def test_claims_change_only_with_the_version():
    """Stored claims are compared with new ones. If this fails, raise the version."""
    claims = b"".join(claim_of(*report) for reports in (*KINDS.values(), SERIOUS) for report in reports)

    assert (VERSION, hashlib.sha256(claims).hexdigest()[:12]) == (3, "61398f7b165d")
