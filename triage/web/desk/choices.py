"""What a reviewer may decide about a finding as it stands, and what its reporters would be told."""

from typing import Any

from triage.evidence.questions import needs_info_text
from triage.findings.models import Finding
from triage.findings.routing.assignment import eligible_members
from triage.findings.states import REJECTED, TRANSITIONS, VALID, Severity, State
from triage.findings.wording import templates_of
from triage.programs.models import Program
from triage.web.access import ProgramRequest


def decision_choices(request: ProgramRequest, finding: Finding) -> dict[str, Any]:
    return {
        **verdict_choices(request.program, finding),
        "answered": finding.reports.confirmed().filter(known_issue=False).count(),
        "owners": owner_choices(finding),
    }


def owner_choices(finding: Finding) -> list[tuple[str, str]]:
    return [(each.name, each.name + " (away)" * each.away) for each in eligible_members(finding)]


def verdict_choices(program: Program, finding: Finding) -> dict[str, Any]:
    allowed = TRANSITIONS[finding.state]
    texts = templates_of(program) | {State.NEEDS_INFO: needs_info_text(finding)}
    accepting = set() if finding.state in VALID else {State.ACCEPTED}
    if not accepting:
        del texts[State.ACCEPTED]

    # The states that lie ahead come first, so the likeliest next step is the one preselected.
    here = State.values.index(finding.state)
    onward = [*list(State)[here:], *list(State)[:here]] if finding.state in VALID else list(State)

    def options(states: Any) -> list[dict[str, str]]:
        return [
            {"value": state, "label": state.label, "text": texts.get(state, "")}
            for state in onward
            if state in states and state in allowed
        ]

    return {
        "acceptance": options(accepting),
        "rejections": options(REJECTED),
        "questions": options({State.NEEDS_INFO}),
        "moves": options(allowed - REJECTED - accepting - {State.NEEDS_INFO}),
        "severities": Severity.choices[::-1],
    }
