from datetime import timedelta

import pytest

from tests.support.cast import START, unique_text
from triage.findings.models import Finding, Report
from triage.findings.search import selectors
from triage.findings.search.selectors import search_findings, search_reports
from triage.workflows import verdicts

pytestmark = pytest.mark.postgres

TEXTS = {
    "teams": "PATCH https://api.kiln.example/v1/teams/42 trusts the `ownerId` field.",
    "kernel": "Overflow in net/ipv4/tcp_input.c:3120, reached before the handshake.",
    "decoy": "In v1 the teams page shows an id for the owner. Its tcp input is written in c.",
    "scripts": "Уязвимость в café, 登录页面存在漏洞",
}


@pytest.fixture(autouse=True, params=[selectors.FEW, 0], ids=["few hits", "many hits"])
def _both_plans(request, monkeypatch):
    monkeypatch.setattr(selectors, "FEW", request.param)


def found(text):
    return set(search_reports(Report.objects.all(), text).values_list("title", flat=True))


def test_queries_find_exactly_the_reports_that_have_them(kiln):
    for title, body in TEXTS.items():
        kiln.store(title, body)
    expected = {
        "/v1/teams": {"teams"},
        "ownerId": {"teams"},
        "OWNERID": {"teams"},
        "owner": {"teams", "decoy"},
        "tcp_input.c": {"kernel"},
        "api.kiln.example": {"teams"},
        "overflow handsh": {"kernel"},
        '"handsh"': set(),
        "overflow teams": set(),
        '"teams page"': {"decoy"},
        '"page teams"': set(),
        "УЯЗВИМОСТЬ cafe": {"scripts"},
        "漏洞": {"scripts"},
        "洞漏": set(),
        "researcher2": {"kernel"},
        '"overflow': {"kernel"},
        "(overflow* & !handshake:": {"kernel"},
        "overflow\x00 \ud800": {"kernel"},
        "  ": set(TEXTS),
    }
    assert {text: found(text) for text in expected} == expected


@pytest.mark.parametrize(
    "text",
    ['"', "' OR 1=1 --", "NEAR(a b)", "AND", "terms:x", "%s %", "\\", "_", "R-" + "9" * 30, "x " * 9000],
)
def test_operators_are_only_text(kiln, text):
    kiln.finding("Plain", "Nothing special.")
    assert not search_findings(Finding.objects.all(), text).exists()


def test_the_end_of_a_huge_report_is_found(kiln):
    kiln.store("huge", f"{unique_text(1, words=150_000)} /v9/needle {'x' * 5000}")
    assert found("/v9/needle") == found("x" * 200) == {"huge"}


def test_an_edit_replaces_what_is_found(kiln):
    kiln.store("edited", "before", external_id="7")
    kiln.store("edited", "afterwards", external_id="7", updated_at=START + timedelta(days=1))
    assert (found("before"), found("afterwards")) == (set(), {"edited"})


def test_a_finding_is_found_by_any_report_its_reference_or_its_new_title(kiln):
    finding, _ = kiln.finding(), kiln.finding()
    copy = kiln.copy(finding, reporter="latecomer")
    verdicts.describe(actor=kiln.lead, finding_id=finding.pk, title="Rewritten heading")
    for text in ("latecomer", finding.reference, copy.reference.lower(), "heading rewritten"):
        assert list(search_findings(Finding.objects.all(), text)) == [finding]
