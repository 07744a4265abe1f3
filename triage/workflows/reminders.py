"""Reminding people of fixes, follow-ups and disclosures. A date does nothing else."""

from triage.connectors.outbox.notices import members_notify
from triage.disclosure.calendar import Due, dates_due
from triage.disclosure.models import Cve
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.embargo import allowlist_of
from triage.findings.models import Event, Finding
from triage.programs.access import Right
from triage.programs.days import local_day
from triage.programs.models import Membership, Program
from triage.workflows.change import begin


def _unsent(program: Program) -> list[Due]:
    dates = dates_due(Finding.objects.filter(program=program), local_day(program))
    ripe = [due for due in dates if due.reminder]
    sent = Event.objects.filter(action=Action.DISCLOSURE_REMINDED, finding__in=[due.finding for due in ripe])
    keys = {data["key"] for data in sent.values_list("data", flat=True)}
    return [due for due in ripe if due.reminder not in keys]


def remind(program: Program) -> None:
    if _unsent(program):
        with begin(program.pk) as change:
            for due in _unsent(change.program):
                _send(change, change.finding(due.finding.pk), due)


def _send(change: Change, finding: Finding, due: Due) -> None:
    """To its owner and the leads; under an embargo, to those of them who are on it."""
    leads = Membership.objects.having(Right.MANAGE).filter(program=change.program)
    people = {*leads.values_list("user", flat=True), *filter(None, [finding.owner_id])}
    headline = f"{finding}: {due.subject.lower()} {'was' if due.days_left < 0 else 'is'} due {due.distance}"
    unassigned = Cve.objects.filter(finding=finding, stage=Cve.Stage.REQUESTED)
    if due.kind == "disclosure" and unassigned.exists():
        headline += ", and a CVE id is still only requested"
    user_ids = sorted(people & (allowlist_of(finding) or people))
    members_notify(change, user_ids=user_ids, headline=headline, finding=finding, key=due.reminder)
    change.record(
        Action.DISCLOSURE_REMINDED, finding=finding, key=due.reminder, subject=due.kind, day=due.day
    )
