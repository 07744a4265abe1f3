from dataclasses import replace

import pytest

from triage.findings.routing.choice import LOAD_LIMIT, Candidate, Route, Subject, choose, matches
from triage.findings.routing.models import Rule

XSS = Subject(
    asset_id=1,
    cwe=79,
    weakness="Cross-site Scripting (XSS) - Stored",
    severity="high",
    sources=("main", "hackerone"),
    text="Stored XSS\nThe SAML\n response in /v1/teams is a force. 沙箱逃逸漏洞",
)


@pytest.mark.parametrize(
    ("conditions", "matched"),
    [
        ({}, True),
        ({"assets": [2, 1]}, True),
        ({"assets": [2]}, False),
        ({"weaknesses": ["CWE-79"]}, True),
        ({"weaknesses": ["79"]}, True),
        ({"weaknesses": ["CWE-7"]}, False),
        ({"weaknesses": ["cross-site scripting"]}, True),
        ({"severities": ["critical", "high"]}, True),
        ({"severities": ["unrated"]}, False),
        ({"sources": ["HackerOne"]}, True),
        ({"sources": ["mail"]}, False),
        ({"text": ["saml response"]}, True),
        ({"text": ["rce"]}, False),  # Not the end of "force"
        ({"text": ["/v1/teams"]}, True),
        ({"text": ["沙箱"]}, True),
        ({"text": [".*", "(a+)+$"]}, False),
        ({"assets": [1], "severities": ["low"]}, False),
    ],
)
def test_conditions(conditions, matched):
    assert matches(Rule(**conditions), XSS) is matched


TEAM = {
    "lead": Candidate(1, "lead", lead=True),
    "api": Candidate(2, "api", assets=frozenset({1})),
    "api2": Candidate(3, "api2", assets=frozenset({1})),
    "app": Candidate(4, "app", assets=frozenset({2})),
}
TO_APP = Route(Rule(name="XSS", position=1, weaknesses=["79"]), frozenset({4}))
TO_LEAD = Route(Rule(name="High", position=2, severities=["high"]), frozenset({1}))
FALLBACK = Route(Rule(position=None), frozenset({1}))
AWAY, FULL = {"away": True}, {"capacity": 0}


def chosen(subject=XSS, routes=(), loads=None, **changes):
    members = [replace(member, **changes.get(name, {})) for name, member in TEAM.items()]
    return choose(subject, members, routes, lambda ids: [(loads or {}).get(pk, 0) for pk in ids])


@pytest.mark.parametrize(
    ("case", "owner", "reason"),
    [
        ({}, "api", "its asset’s reviewers"),
        ({"loads": {2: 5, 3: 4}}, "api2", "its asset’s reviewers"),
        ({"loads": {2: 5, 3: 9}, "api": {"capacity": 5}}, "api2", "its asset’s reviewers"),
        ({"api": AWAY, "api2": FULL}, "app", "all reviewers"),
        ({"subject": Subject(), "loads": {2: 1, 3: 1}}, "app", "all reviewers"),
        ({"api": AWAY, "api2": AWAY, "app": FULL}, "lead", "goes to a lead"),
        ({"routes": [TO_APP, TO_LEAD]}, "app", "Rule “XSS”"),
        ({"routes": [TO_APP, TO_LEAD], "app": AWAY}, "lead", "Rule “High” (nobody was free for rule “XSS”)"),
        ({"routes": [FALLBACK]}, "api", "its asset’s reviewers"),
        ({"routes": [FALLBACK], "subject": Subject()}, "lead", "fallback"),
        ({"lead": AWAY, "api": AWAY, "api2": AWAY, "app": FULL}, "app", "Everyone is away or at capacity"),
        ({"loads": {1: 3}} | dict.fromkeys(TEAM, AWAY), "api", "Everyone is away or at capacity"),
    ],
)
def test_worked_choices(case, owner, reason):
    choice = chosen(**case)
    assert choice.owner.name == owner
    assert reason in choice.reason


def test_loads_too_large_to_count_are_dealt_in_turn():
    loads = dict.fromkeys([2, 3], LOAD_LIMIT)
    assert [chosen(replace(XSS, number=n), loads=loads).owner.name for n in range(3)] == [
        "api",
        "api2",
        "api",
    ]
