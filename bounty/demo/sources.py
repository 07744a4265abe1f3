"""Sources with signed deliveries behind them, one of which failed. None has a token, so none is polled."""

import json
from datetime import timedelta

from bounty.demo.arrivals import deliver
from bounty.demo.stage import Demo
from triage.connectors.models import Source
from triage.connectors.webhooks.signing import secret_create
from triage.workflows.sources import source_add, source_edit

KINDS = {"hackerone": "hackerone", "github": "github", "scanner": "generic"}


def prepare(demo: Demo) -> None:
    for name, kind in KINDS.items():
        values = {"secret": secret_create()}
        if known := Source.objects.filter(program=demo.program, name=name).first():
            source_edit(actor=demo.lead, source_id=known.pk, values=values)
        else:
            source_add(actor=demo.lead, program_id=demo.program.pk, name=name, kind=kind, values=values)


def stage(demo: Demo) -> None:
    submitted = demo.end - timedelta(hours=3)
    advisory = {
        "ghsa_id": "GHSA-kiln-demo-0001",
        "summary": "The command-line client writes its token to a file that other users can read",
        "description": "`kiln login` creates `~/.kiln/token` with mode 0644. Any local user can copy it.",
        "severity": "medium",
        "state": "triage",
        "author": {"login": "r0061"},
        "cwe_ids": ["CWE-276"],
        "created_at": submitted.isoformat(),
    }
    sent = (
        ("hackerone", "program_hacker_joined", {"data": {"activity": {"type": "activity-hacker-joined"}}}),
        ("github", "ping", {"hook_id": 1}),
        ("github", "repository_advisory", {"action": "reported", "repository_advisory": advisory}),
        (
            "scanner",
            "",
            {"type": "report.created", "data": {"title": "TLS 1.0 is offered on the status page"}},
        ),
    )
    for minutes, (name, event, payload) in enumerate(sent):
        with demo.at(submitted + timedelta(minutes=minutes)):
            deliver(demo, name, event, json.dumps(payload, indent=2).encode())
