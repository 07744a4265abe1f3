"""Saved views, and a finding that someone has worked on."""

from datetime import timedelta

from django.core.files.base import ContentFile

from bounty.demo.stage import Demo
from triage.findings.reports import attachment_add
from triage.workflows import messages, saved_views, verdicts
from triage.workflows.change import begin

VIEWS = {
    "Criticals": "view=all&severity=critical",
    "Overdue": "view=team&has=overdue&sort=due",
    "Sandbox escapes": "view=all&tag=sandbox-escape",
}
NOTE = (
    "Reproduced on a staging node. Any archive entry that holds `../` is written outside the staging folder."
)
LISTING = b"$ tar -tf collect.tar\nreport.xml\n../../proof.txt\n"


def stage(demo: Demo) -> None:
    for name, query in VIEWS.items():
        saved_views.save(actor=demo.lead, program_id=demo.program.pk, name=name, query=query, shared=True)
    finding = demo.finding("hostd-untar")
    with demo.at(finding.submitted_at + timedelta(hours=3)):
        verdicts.describe(actor=demo.lead, finding_id=finding.pk, cwe=22, tags=["sandbox-escape", "hostd"])
        messages.note(actor=demo.lead, finding_id=finding.pk, body=NOTE)
        with begin(demo.program.pk) as change:
            report = demo.reports("hostd-untar")[0]
            attachment_add(change, report=report, name="archive-listing.txt", content=ContentFile(LISTING))
