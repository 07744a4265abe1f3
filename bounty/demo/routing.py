"""Rules, a rota, time away and a throttled reporter; then whatever the sweep would have done by now."""

from datetime import timedelta

from bounty.demo.stage import Demo
from triage.findings.routing.models import Record
from triage.workflows import reporters
from triage.workflows.housekeeping import housekeeping_run


def prepare(demo: Demo) -> None:
    leave = demo.end.date() + timedelta(days=10)
    demo.configure(
        routing={
            "teams": [{"name": "isolation", "members": ["api-reviewer", "lead"]}],
            "rules": [
                {"name": "Sandbox escapes", "text": ["sandbox escape", "hostd"], "to": "team:isolation"},
                {"name": "Browser bugs", "weaknesses": ["CWE-79", "CWE-352", "XSS"], "to": "app-reviewer"},
            ],
            "members": [
                {"username": "lead", "capacity": 5},
                {
                    "username": "app-reviewer",
                    "away": [{"first_day": leave, "last_day": leave + timedelta(days=4)}],
                },
            ],
        },
        deadlines={
            "by_severity": {"critical": {"resolution": 7}, "high": {"resolution": 14}},
            "on_call": ["api-reviewer", "app-reviewer"],
        },
    )


def stage(demo: Demo) -> None:
    noisiest = Record.objects.filter(valid=0).exclude(open_claims={}).order_by("-rejected", "pk").first()
    if noisiest:
        reason = "Several reports in a row that showed no flaw."
        reporters.set_standing(actor=demo.lead, reporter_id=noisiest.pk, standing="throttled", reason=reason)
    while housekeeping_run(demo.program.pk):
        pass
