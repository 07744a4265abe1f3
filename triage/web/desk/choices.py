"""What a reviewer may decide about a finding as it stands, and what its reporters would be told."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.evidence.questions import needs_info_text
from triage.findings.models import Finding, RejectionReason
from triage.findings.reasons.selectors import by_use
from triage.findings.routing.assignment import eligible_members
from triage.findings.states import REJECTED, TRANSITIONS, VALID, Severity, State
from triage.findings.voiding import spam_original
from triage.findings.wording import templates_of
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.generic import get_view


def decision_choices(request: ProgramRequest, finding: Finding) -> dict[str, Any]:
    answered = finding.reports.confirmed().filter(known_issue=False).count()
    return {
        **verdict_choices(request, finding),
        "answered": answered,
        "restored": spam_original(finding),
        "whom": "the reporter" if answered <= 1 else f"all {answered:,} confirmed reporters",
        "owners": owner_choices(finding),
    }


def owner_choices(finding: Finding) -> list[tuple[str, str]]:
    return [(each.name, each.name + " (away)" * each.away) for each in eligible_members(finding)]


def rejection_choices(request: ProgramRequest, texts: dict[str, str]) -> list[dict[str, str]]:
    """The four plain states, which the number keys choose, and then the named reasons."""
    plain = [
        {"key": state.value, "state": state.value, "label": state.label, "text": texts[state]}
        for state in State
        if state in REJECTED
    ]
    return plain + [
        {
            "key": str(reason.pk),
            "name": reason.name,
            "exclusion": reason.exclusion,
            "state": reason.state,
            "label": State(reason.state).label,
            "text": reason.reply or texts[reason.state],
        }
        for reason in by_use(RejectionReason.objects.within(request.program).offered(), request.user)
    ]


@get_view(Right.TRIAGE)
def rejections(request: ProgramRequest) -> HttpResponse:
    choices = rejection_choices(request, templates_of(request.program))
    return render(request, "desk/dialogs/rejections.html", {"rejections": choices})


def verdict_choices(request: ProgramRequest, finding: Finding) -> dict[str, Any]:
    allowed = TRANSITIONS[finding.state]
    stock = templates_of(request.program)
    texts = stock | {State.NEEDS_INFO: needs_info_text(finding)}
    accepting = set() if finding.state in VALID else {State.ACCEPTED}
    if not accepting:
        del texts[State.ACCEPTED]

    # The states that lie ahead come first, so the likeliest next step is the one preselected.
    here = State.values.index(finding.state)
    onward = [*list(State)[here:], *list(State)[:here]] if finding.state in VALID else list(State)

    def options(states: Any) -> list[dict[str, str]]:
        return [
            {
                "value": state,
                "label": state.label,
                "text": texts.get(state, ""),
                "stock": stock.get(state, ""),
            }
            for state in onward
            if state in states and state in allowed
        ]

    return {
        "acceptance": options(accepting),
        "rejections": rejection_choices(request, stock) if allowed & REJECTED else [],
        "rejection": finding.rejection_reason_id
        or (finding.state if finding.state in REJECTED else State.INFORMATIVE),
        "questions": options({State.NEEDS_INFO}),
        "moves": options(allowed - REJECTED - accepting - {State.NEEDS_INFO}),
        "severities": Severity.choices[::-1],
    }
