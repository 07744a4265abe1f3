import pytest

from tests.support.cast import START
from triage.findings.priority.score import Claim, deadline_reason, priority_reasons, product
from triage.findings.reporters.records import Tally

NEW = Tally()
PROVEN = Tally(judged_claims=4, upheld_claims=4)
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
        ({"claims": [claim("critical", FLOOD)]}, 0.78125),
        ({"claims": [claim("critical", evidence=0.6)]}, 30),
        ({"claims": [claim("high")], "asset_weight": 2}, 30),
        ({"claims": [claim("")]}, 5),
        ({"claims": [claim("high")], "reporters": 4}, 22.5),
        ({"claims": [claim("high")], "reporters": 300}, 30),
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


def test_every_factor_gives_its_reason():
    reasons = priority_reasons(claims=[claim("high", POOR, 1.2)], asset_weight=2, reporters=2)
    assert [(reason.text, reason.factor) for reason in reasons] == [
        ("Claimed high", 15),
        ("Poor track record", 0.5),
        ("Well evidenced", 1.2),
        ("Asset weight 2", 2),
        ("2 independent reporters", 1.25),
    ]


@pytest.mark.parametrize(
    ("made", "believed"),
    [
        (claim("critical"), True),
        (claim("critical", Tally(judged_claims=2)), True),
        (claim("critical", Tally(judged_claims=2), evidence=0.8), False),
        (claim("critical", POOR), False),
        (claim("critical", FLOOD), False),
        (claim("high", PROVEN), False),
    ],
)
def test_which_claims_wake_someone(made, believed):
    assert made.credible_critical is believed
