"""Rules, a rota and time away; then whatever the sweep would have done by now."""

from datetime import timedelta

from bounty.demo.stage import Demo
from triage.workflows.tending import tend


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
    while tend(demo.program.pk):
        pass
