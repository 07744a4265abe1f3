from datetime import date

from tests.access.route import MANAGE, TRIAGE, VIEW, Route, a_finding, finding_id, once
from triage.findings.routing.rules import Draft
from triage.workflows import routing


def _as_lead(cast):
    return {"actor": cast.lead, "program_id": cast.program.pk}


@once
def rule_id(cast):
    return routing.save_rule(**_as_lead(cast), draft=Draft("Never", cast.lead.username, text=["never"])).pk


@once
def team_id(cast):
    return routing.save_team(**_as_lead(cast), name="web", usernames=[cast.lead.username]).pk


@once
def absence_id(cast):
    days = {"first_day": date(2990, 1, 1), "last_day": date(2990, 1, 2)}
    return routing.add_absence(**_as_lead(cast), username=cast.reviewer.username, **days).pk


def reporter_id(cast):
    return a_finding(cast).original.reporter_id


def a_link(cast):
    return {"other": reporter_id(cast), "reason": "Same key"}


FINDING, REPORTER = {"pk": finding_id}, {"pk": reporter_id}
RULE, TEAM, ABSENCE = {"pk": rule_id}, {"pk": team_id}, {"pk": absence_id}

ROUTES = [
    Route("deadlines", get=VIEW),
    Route("acknowledge", post=TRIAGE, args=FINDING),
    Route("reroute", post=TRIAGE, args=FINDING),
    Route("workload-rows", get=MANAGE),
    Route("away", get=TRIAGE, post=TRIAGE),
    Route("away-remove", post=TRIAGE, args=ABSENCE),
    Route("settings-routing", get=MANAGE),
    Route("settings-deadlines", get=MANAGE, post=MANAGE),
    Route("routing-fallback", post=MANAGE),
    Route("routing-preview", get=MANAGE),
    Route("routing-capacity", post=MANAGE),
    Route("rule-new", get=MANAGE, post=MANAGE),
    Route("rule", get=MANAGE, post=MANAGE, args=RULE),
    Route("rule-remove", post=MANAGE, args=RULE),
    Route("team-new", get=MANAGE, post=MANAGE),
    Route("team", get=MANAGE, post=MANAGE, args=TEAM),
    Route("team-remove", post=MANAGE, args=TEAM),
    Route("api:rules", get=MANAGE, post=MANAGE),
    Route("api:rule", get=MANAGE, put=MANAGE, delete=MANAGE, args=RULE),
    Route("api:routing-fallback", get=MANAGE, put=MANAGE),
    Route("api:routing-preview", post=MANAGE, data=lambda cast: {"replacing": rule_id(cast)}),
    Route("api:teams", get=MANAGE, post=MANAGE),
    Route("api:team", get=MANAGE, put=MANAGE, delete=MANAGE, args=TEAM),
    Route("api:capacities", get=MANAGE, post=MANAGE),
    Route("api:absences", get=TRIAGE, post=TRIAGE),
    Route("api:absence", delete=TRIAGE, args=ABSENCE),
    Route("api:finding-reroute", post=TRIAGE, args=FINDING),
    Route("api:finding-acknowledge", post=TRIAGE, args=FINDING),
    Route("api:deadlines", get=VIEW),
    Route("api:deadline-policy", get=MANAGE, patch=MANAGE),
    Route("api:alarms", get=VIEW),
    *(
        route
        for prefix in ("", "api:")
        for route in (
            Route(f"{prefix}workload", get=MANAGE),
            Route(f"{prefix}rule-move", post=MANAGE, args=RULE),
            Route(f"{prefix}reporters", get=VIEW),
            Route(f"{prefix}reporter", get=VIEW, args=REPORTER),
            Route(f"{prefix}reporter-standing", post=MANAGE, args=REPORTER),
            Route(f"{prefix}reporter-link", post=MANAGE, args=REPORTER, data=a_link),
            Route(f"{prefix}reporter-unlink", post=MANAGE, args=REPORTER),
        )
    ),
]
