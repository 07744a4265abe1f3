import pytest

from tests.support.cast import START
from triage.findings.priority.score import Claim, deadline_reason, priority_reasons, product
from triage.findings.reporters.records import Tally

NEW = Tally()
PROVEN = Tally(judged_claims=4, upheld_claims=4)
BEST = Tally(judged_claims=100, upheld_claims=100)
POOR = Tally(judged_claims=4)
FLOOD = Tally(open_claims={"critical": 200})


def claim(severity, record=NEW, evidence=1):
    return Claim(1, START, severity, record, evidence)


@pytest.mark.parametrize(
    ("facts", "priority"),
    [
        ({"severity": "critical"}, 100),
        ({"claims": [claim("critical")]}, 50),
        ({"claims": [claim("critical", PROVEN)]}, 75),
        ({"claims": [claim("critical", POOR)]}, 25),
        ({"claims": [claim("critical", FLOOD)]}, 0.390625),
        ({"claims": [claim("critical", evidence=0.4)]}, 20),
        ({"claims": [claim("high")], "asset_weight": 2}, 15),
        ({"claims": [claim("high", Tally(open_claims={"high": 63}))]}, 7.5),
        ({"claims": [claim("high", Tally(open_claims={"high": 200}))]}, 1.875),
        ({"claims": [claim("")]}, 2.5),
        ({"claims": [claim("high")], "reporters": 4}, 12.675),
        ({"claims": [claim("high")], "reporters": 300}, 21.45),
        ({"claims": [claim("high", BEST)], "reporters": 300}, 30),
        ({"severity": "high", "reporters": 300}, 30),
        ({"severity": "high", "deadline": deadline_reason("Triage", overdue=False)}, 36),
        ({"severity": "high", "deadline": deadline_reason("Triage", overdue=True)}, 45),
        ({"claims": [claim("critical", FLOOD), claim("critical"), claim("low")]}, 50),
        ({"severity": "low", "claims": [claim("critical")]}, 50),
        ({"claims": [claim("critical")], "closed": True}, 0.05),
        ({}, 1),
    ],
)
def test_worked_priorities(facts, priority):
    assert product(priority_reasons(**facts)) == priority


def test_a_flood_with_every_advantage_stays_below_the_least_trusted_critical():
    best = Tally(judged_claims=100, upheld_claims=100, open_claims={"critical": 200})
    flood = priority_reasons(claims=[claim("critical", best)], deadline=deadline_reason("", overdue=True))
    assert product(flood) < product(priority_reasons(claims=[claim("critical", Tally(judged_claims=100))]))


def test_a_newcomers_critical_outranks_any_lesser_claim():
    overdue = deadline_reason("", overdue=True)
    lesser = priority_reasons(claims=[claim("high", BEST)], reporters=300, deadline=overdue)
    assert product(lesser) < product(priority_reasons(claims=[claim("critical")]))


def test_every_factor_gives_its_reason_and_no_reason_is_idle():
    reasons = priority_reasons(claims=[claim("high", POOR, 0.4)], asset_weight=2, reporters=2)
    assert [(reason.text, reason.factor) for reason in reasons] == [
        ("Claimed high", 7.5),
        ("Poor track record", 0.5),
        ("Template left unfilled", 0.4),
        ("2 independent reporters", 1.3),
        ("Asset weight 2", 2),
    ]
    assert [reason.text for reason in priority_reasons(claims=[claim("high")])] == ["Claimed high"]


@pytest.mark.parametrize(
    ("facts", "label"),
    [
        ({"claims": [claim("critical")]}, "Claims critical"),
        ({"claims": [claim("critical"), claim("high", PROVEN)]}, "Claims critical"),
        ({"claims": [claim("critical", PROVEN)]}, "Likely critical"),
        ({"severity": "critical"}, "Likely critical"),
        ({"claims": [claim("critical", PROVEN)], "severity": "low"}, "A later report claims critical"),
        ({"claims": [claim("critical", PROVEN)], "repeats": True}, "A later report claims critical"),
    ],
)
def test_likely_is_said_only_where_it_is_likely(facts, label):
    assert priority_reasons(**facts, critical=True)[-1].text == label


@pytest.mark.parametrize(
    ("made", "believed"),
    [
        (claim("critical"), True),
        (claim("critical", Tally(judged_claims=2)), True),
        (claim("critical", Tally(judged_claims=2), evidence=0.4), True),
        (claim("critical", POOR), False),
        (claim("critical", FLOOD), False),
        (claim("high", PROVEN), False),
    ],
)
def test_which_claims_wake_someone(made, believed):
    assert made.credible_critical is believed
