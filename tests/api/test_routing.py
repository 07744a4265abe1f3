import pytest

from tests.support.cast import API
from tests.support.watch import fresh

pytestmark = pytest.mark.postgres


@pytest.fixture
def call(kiln):
    client = kiln.api(kiln.lead)

    def send(method, path, data=None, status=200):
        url = f"/api/v1/programs/kiln/{path}"
        response = getattr(client, method)(url, data, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    return send


def test_rules_teams_and_the_preview(call, kiln):
    finding = fresh(kiln, "Blind SSRF", asset=API)
    team = call("post", "routing/teams/", {"name": "net", "members": ["lead"]}, 201)
    draft = {"name": "SSRF", "to": "team:net", "text": ["ssrf"], "assets": [API]}
    (tried,) = call("post", "routing/preview/", {"rule": draft})["results"]
    assert (tried["owner"], tried["would_go_to"], tried["matches_rule"]) == ("api-reviewer", "lead", True)

    last = call("post", "routing/rules/", {"name": "Rest", "to": "lead"}, 201)
    rule = call("post", "routing/rules/", draft, 201)
    assert call("post", f"routing/rules/{rule['id']}/move/", {"place": 1})["position"] == 1
    call("put", f"routing/teams/{team['id']}/", {"name": "network", "members": ["app-reviewer"]})
    assert call("post", f"findings/{finding.pk}/reroute/", {})["owner"] == "app-reviewer"
    call("put", f"routing/rules/{rule['id']}/", draft | {"to": "viewer"}, 400)
    call("delete", f"routing/rules/{last['id']}/", status=204)
    assert [(row["to"], row["assets"]) for row in call("get", "routing/rules/")["results"]] == [
        ("team:network", [API])
    ]


def test_who_is_available(call, kiln):
    assert call("put", "routing/fallback/", {"to": "lead"}) == {"to": "lead"}
    assert call("post", "routing/capacities/", {"limits": {"api-reviewer": 0}})["limits"]["api-reviewer"] == 0
    assert fresh(kiln, asset=API).owner == kiln.lead

    days = {"username": "lead", "first_day": "2000-01-01", "last_day": "2999-01-01"}
    absence = call("post", "routing/absences/", days, 201)
    assert call("get", "findings/")["results"][0]["owner"] == "app-reviewer"
    call("post", "routing/absences/", days | {"last_day": "1999-01-01"}, 400)
    call("delete", f"routing/absences/{absence['id']}/", status=204)
    assert call("get", "routing/absences/")["results"] == []


def test_deadlines_and_alarms(call, kiln):
    policy = call("patch", "deadlines/policy/", {"critical_hours": 2, "on_call": ["lead"]})
    assert (policy["critical_hours"], policy["triage"], policy["on_call_now"]) == (2, 2, "lead")
    for bad in ({"triage": "NaN"}, {"by_severity": {"huge": {"triage": 1}}}, {"shift_days": 10**30}):
        call("patch", "deadlines/policy/", bad, 400)

    finding = fresh(kiln, severity="critical")
    (clock,) = call("get", f"deadlines/?finding={finding.pk}&kind=triage")["results"]
    assert (clock["urgent"], clock["mark"]) == (True, "running")
    assert len(call("get", "deadlines/?due_before=2999-01-01T00:00:00%2B23:59")["results"]) == 2
    call("get", "deadlines/?due_before=0001-01-01T00:00:00%2B23:59", status=400)
    assert [alarm["called"] for alarm in call("get", "alarms/?sounding=true")["results"]] == ["lead"]
    call("post", f"findings/{finding.pk}/acknowledge/", {})
    assert call("get", "alarms/?sounding=true")["results"] == []


def test_reporters_and_workload(call, kiln):
    fresh(kiln, reporter="ada"), fresh(kiln, reporter="ada", platform="bugcrowd"), fresh(kiln, reporter="bo")
    first, second = (row["id"] for row in call("get", "reporters/?q=ada")["results"])
    profile = call("post", f"reporters/{first}/link/", {"other": second, "reason": "Same key"})
    assert (len(profile["identities"]), profile["undecided"], profile["paid"]) == (2, 2, "0.00")
    call("post", f"reporters/{second}/standing/", {"standing": "blocked", "reason": "Abuse"})
    figures = call("get", "workload/")
    assert (figures["reports"], figures["backlog"], figures["held"]) == (3, 1, 2)
    assert call("post", f"reporters/{second}/unlink/", {"reason": "A mistake"})["id"] == second
