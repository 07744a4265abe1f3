"""No text makes the readers of evidence raise."""

from hypothesis import given

from tests.support.fuzzing import seeded, text_of
from triage.evidence.citing import citations_in
from triage.evidence.signals import Claims, Policy, signals_of

REPORTS = text_of(
    *(
        "\n",
        " ",
        "`",
        "```",
        "```diff\n",
        "```go\n",
        "~~~",
        "> ",
        "@@ -1 +1 @@",
        "--- a/",
        "+",
        "-",
        "(",
        ")",
    ),
    *(
        "api/export.go",
        ":",
        "#L",
        "12",
        "9" * 5000,
        "²",
        "line ",
        "exportSnapshot",
        "func ",
        "commit ",
        "a1b2c3d4",
    ),
    *("https://", "github.com/kiln/kiln/blob/main/", "[", "]", "kiln.example", "CVSS:3.1/", "AV:N/", "1. "),
)


@seeded
@given(REPORTS, REPORTS)
def test_every_citation_can_be_named(title, body):
    assert all(cited.label and cited.first >= 0 for cited in citations_in(title, body))


@seeded
@given(REPORTS, REPORTS)
def test_every_signal_has_a_reason(text, claim):
    claims = Claims(claim, text, severity="high", cvss_vector=claim, weakness=claim, asset=claim)
    policy = Policy(scope=["*.kiln.example", claim], excluded=["self-XSS", claim])
    assert all(found.reason for found in signals_of(claims, policy))
