"""How an event reads."""

from triage.findings.actions import Action
from triage.findings.models import Event, Flag, Report
from triage.findings.states import VALID, State
from triage.findings.wording import fill

_LABELS = {
    "state": dict(State.choices),
    "kind": dict(Flag.Kind.choices),
    "disposition": dict(Report.Disposition.choices),
}
_DETAILS = ("name", "role", "to", "fields", "changes", "changed", "keys", "key")


def sentence(event: Event) -> str:
    words = {key: _word(key, value) for key, value in event.data.items()}
    if not event.declared.sentence:  # A setting, which no timeline shows.
        what = event.action.replace(".", " ").replace("_", " ").capitalize()
        return ": ".join([what, *(words[key] for key in _DETAILS if words.get(key))])
    graded = event.declared is Action.FINDING_STATE_CHANGED and event.data.get("state") in VALID
    named = bool(event.data.get("rejection_reason"))
    if event.declared is Action.FINDING_REASON_CHANGED and not named:
        return "Took its named reason away"
    return fill(event.declared.sentence + ", {severity}" * graded + ": {rejection_reason}" * named, words)


def _word(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(map(str, value))
    label = _LABELS.get(key, {}).get(str(value))
    return label.lower() if label else str(value)
