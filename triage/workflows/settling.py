"""What follows from every change, inside its transaction."""

from collections.abc import Callable

from triage.findings.actions import Action, Trait
from triage.findings.answers import reporters_answer
from triage.findings.change import Change
from triage.findings.routing.assignment import owner_ensure
from triage.findings.summary import summary_refresh
from triage.workflows.reactions import disclosure, evidence, money, outbox, search, stacks, urgency

# In this order: signals feed priority, and the outbox sends what all the others recorded.
REACTIONS: tuple[Callable[[Change], None], ...] = (
    search.react,
    evidence.react,
    money.react,
    urgency.react,
    stacks.react,
    outbox.react,
)


def _only_money(change: Change) -> set[int | None]:
    """Findings of which only awards changed. That makes no reviewer's open form stale."""
    moved: set[int | None] = set()
    changed: set[int | None] = set()
    for event in change.events:
        (moved if Trait.AWARD in event.declared.traits else changed).add(event.finding_id)
    return moved - changed


def settle(change: Change) -> None:
    """Bring the touched findings up to date and save them, then let each area react."""
    disclosure.react(change)  # Severities and embargoes, on which owners and replies depend.
    only_money = _only_money(change)
    for finding in list(change.touched.values()):
        summary_refresh(change, finding=finding)
        owner_ensure(change, finding=finding)
        recorded = len(change.events)
        reporters_answer(change, finding=finding)
        if len(change.events) > recorded:  # A reply clears flags.
            summary_refresh(change, finding=finding)
        if (change.actor and finding.pk not in only_money) or any(
            event.finding_id == finding.pk for event in change.recorded(Action.FINDING_STATE_CHANGED)
        ):
            finding.version += 1
        finding.save()
    for react in REACTIONS:
        react(change)
