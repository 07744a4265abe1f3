import pytest

from triage.evidence.checks import weight_of
from triage.evidence.signals import Claims, Policy, signals_of

POLICY = Policy(["api.kiln.example", "*.apps.kiln.example", "The CLI"], ["self-XSS", "CWE-1021"])
LOW = "CVSS:3.1/AV:N/AC:H/PR:H/UI:R/S:U/C:L/I:L/A:N"


def kinds(body="", title="A flaw", policy=POLICY, **claims):
    return {found.kind for found in signals_of(Claims(title, body, **claims), policy)}


@pytest.mark.parametrize(
    ("kind", "raising", "innocent"),
    [
        ("steps", "1. Sign in\n2. Open it", "1. [add step]\n2. [add step]"),
        ("exchange", "GET /a HTTP/1.1\n\nHTTP/1.1 200 OK", "GET /a HTTP/1.1"),
        ("proof", "```\nrun it\n```", "I have a proof of concept."),
        ("no_evidence", "It is very bad.", "See {F12345}"),
        ("out_of_scope", "https://shop.other.example/a", "https://shop.other.example/?to=api.kiln.example"),
        ("out_of_scope", "Host: blog.kiln.example", "https://one.apps.kiln.example/"),
        (
            "out_of_scope",
            "https://api.kiln.example.other.example/",
            "https://owasp.org/ https://example.com/",
        ),
        (
            "placeholder",
            "On [insert target here].",
            "[Add a member](https://api.kiln.example) `[your token]`",
        ),
    ],
)
def test_a_signal_is_raised_by_its_cause_alone(kind, raising, innocent):
    assert kind in kinds(raising)
    assert kind not in kinds(innocent)


def test_a_program_with_no_hosts_has_none_out_of_scope():
    assert "out_of_scope" not in kinds("https://shop.other.example/", policy=Policy(["The CLI"]))


def test_an_excluded_class_is_read_from_the_title_and_weakness():
    assert "excluded_class" in kinds(title="Self XSS in the profile")
    assert "excluded_class" in kinds(cwe=1021)
    assert "excluded_class" not in kinds("This is not self-XSS.", title="Itself XSS", cwe=102)


def test_a_vector_is_scored_against_the_claim():
    *_, found = signals_of(Claims("A flaw", LOW, severity="critical"), POLICY)
    assert found.reason == "It claims critical, but its vector scores 3.1 (low)."
    assert "cvss_mismatch" not in kinds(LOW, severity="low")
    assert "cvss_mismatch" not in kinds(severity="critical", cvss_vector="nonsense")


@pytest.mark.parametrize(
    ("raised", "weight"),
    [(["steps", "burst", "code_missing"], 1), (["proof"], 1), (["no_evidence", "placeholder"], 0.4)],
)
def test_only_measured_signals_weigh(raised, weight):
    assert weight_of(raised) == weight
