"""The words for a finding's state and severity, and the one table of transitions."""

from django.db import models


class Severity(models.TextChoices):
    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


_RANKED = Severity.values


def severity_rank(severity: str) -> int:
    """0 for none up to 4 for critical; -1 if not given."""
    return _RANKED.index(severity) if severity else -1


class State(models.TextChoices):
    NEW = "new", "New"
    NEEDS_INFO = "needs_info", "Needs information"
    ACCEPTED = "accepted", "Accepted"
    FIXING = "fix_in_progress", "Fix in progress"
    RETEST = "retest", "Retest"
    RESOLVED = "resolved", "Resolved"
    INFORMATIVE = "informative", "Informative"
    NOT_APPLICABLE = "not_applicable", "Not applicable"
    OUT_OF_SCOPE = "out_of_scope", "Out of scope"
    SPAM = "spam", "Spam"
    WITHDRAWN = "withdrawn", "Withdrawn"


UNDECIDED = frozenset({State.NEW, State.NEEDS_INFO})
VALID = frozenset({State.ACCEPTED, State.FIXING, State.RETEST, State.RESOLVED})
REJECTED = frozenset({State.INFORMATIVE, State.NOT_APPLICABLE, State.OUT_OF_SCOPE, State.SPAM})
CLOSED = REJECTED | {State.RESOLVED, State.WITHDRAWN}
CHOSEN = [(state.value, state.label) for state in State if state != State.WITHDRAWN]
"""What a person can ask for. Only `findings.voiding` moves a finding to Withdrawn."""

TRANSITIONS: dict[str, frozenset[State]] = {
    State.NEW: REJECTED | {State.NEEDS_INFO, State.ACCEPTED},
    State.NEEDS_INFO: REJECTED | {State.NEW, State.ACCEPTED},
    State.ACCEPTED: REJECTED | {State.NEW, State.FIXING, State.RETEST, State.RESOLVED},
    State.FIXING: frozenset({State.ACCEPTED, State.RETEST, State.RESOLVED}),
    State.RETEST: frozenset({State.FIXING, State.RESOLVED}),
    State.RESOLVED: frozenset({State.ACCEPTED, State.FIXING, State.RETEST}),
    State.WITHDRAWN: REJECTED | {State.NEW, State.ACCEPTED},
    **{state: (REJECTED - {state}) | {State.NEW, State.ACCEPTED} for state in REJECTED},
}
