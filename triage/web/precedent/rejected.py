"""The rejection that a person has just made, kept in their session for the pane that follows it."""

from triage.findings.actions import Action, Trait
from triage.findings.change import Change
from triage.findings.models import Finding
from triage.findings.states import REJECTED
from triage.web.access import ProgramRequest
from triage.web.generic import visible


def _key(request: ProgramRequest) -> str:
    return f"rejected:{request.program.pk}"


def rejection_keep(request: ProgramRequest, change: Change) -> None:
    for event in [*change.having(Trait.JUDGES), *change.recorded(Action.STACK_DECIDED)]:
        if event.finding_id and change.finding(event.finding_id).state in REJECTED:
            request.session[_key(request)] = event.finding_id


def rejection_take(request: ProgramRequest) -> Finding | None:
    pk = request.session.pop(_key(request), None)
    return visible(request, Finding.objects).filter(pk=pk).first() if pk else None
