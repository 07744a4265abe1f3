"""Write-back as a dry run, which shows each request and contacts nobody."""

from datetime import timedelta

from bounty.demo.stage import Demo
from triage.findings.models import Finding
from triage.findings.states import State
from triage.workflows import messages, verdicts
from triage.workflows.outbox.running import run_due


def stage(demo: Demo) -> None:
    demo.configure(
        sources=[{"name": "hackerone", "kind": "hackerone"}], sync={"hackerone": {"write_back": "dry_run"}}
    )
    findings = Finding.objects.live().filter(
        embargoed=False, original__platform="hackerone", original__link="confirmed"
    )
    with demo.at(demo.end - timedelta(minutes=12)):
        for finding in findings.filter(state=State.ACCEPTED).order_by("pk")[:2]:
            body = "A fix is in review. We will ask you to test it again once it is deployed."
            messages.reply(actor=demo.lead, report_id=finding.original_id or 0, body=body)
        for finding in findings.filter(state=State.NEW, report_count=1).order_by("priority", "pk")[:2]:
            verdicts.decide(actor=demo.lead, finding_id=finding.pk, state=State.NEEDS_INFO)
    with demo.at(demo.end - timedelta(minutes=11)):
        run_due()
