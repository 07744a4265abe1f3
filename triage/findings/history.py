"""How an event reads."""

from triage.findings.models import Event, Flag, Report
from triage.findings.states import State
from triage.findings.wording import fill

_LABELS = {
    "state": dict(State.choices),
    "kind": dict(Flag.Kind.choices),
    "disposition": dict(Report.Disposition.choices),
}


def sentence(event: Event) -> str:
    return fill(event.declared.sentence, {key: _word(key, value) for key, value in event.data.items()})


def _word(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(map(str, value))
    label = _LABELS.get(key, {}).get(str(value))
    return label.lower() if label else str(value)
