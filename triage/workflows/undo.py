"""Taking back one's own change."""

from collections.abc import Callable
from uuid import UUID

from triage.common.errors import Conflict, NotFound
from triage.findings.actions import Action
from triage.findings.answers import reply_withdraw, reporters_answer
from triage.findings.change import Change
from triage.findings.decisions import verdict_of, verdict_restore
from triage.findings.details import report_dispose
from triage.findings.flags import flags_restore
from triage.findings.grouping import index_regroup, reports_move
from triage.findings.merging import finding_merge, merge_undo
from triage.findings.models import Event, Finding, Flag, Match, Merge, Report
from triage.findings.routing.assignment import finding_assign
from triage.findings.stacks.storing import stack_restore
from triage.findings.summary import summary_refresh
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting


def _finding(change: Change, event: Event) -> Finding:
    return change.finding(event.finding_id or 0)


def _report(event: Event) -> Report:
    return Report.objects.get(pk=event.report_id or 0)


def _verdict(change: Change, event: Event) -> None:
    finding = _finding(change, event)
    if verdict_of(finding) != event.data["before"]:  # Undoing a merge has restored what it brought.
        verdict_restore(change, finding=finding, verdict=event.data["before"])


def _assignment(change: Change, event: Event) -> None:
    before = event.data["before"]
    if before["owner"]:
        owner = User.objects.get(pk=before["owner"])
        finding_assign(
            change,
            finding=_finding(change, event),
            owner=owner,
            reason=before["reason"],
            manual=before["manual"],
        )


def _unconfirm(change: Change, report: Report, finding: Finding) -> None:
    reports_move(change, reports=[report], finding=finding, link=Report.Link.AUTOMATIC)
    report.matches.filter(other__finding=finding).update(verdict="")
    own = Report.objects.filter(pk=report.pk)
    own.filter(disposition=Report.Disposition.NEEDS_INFO).update(disposition=Report.Disposition.OPEN)
    own.update(linked_by=None, verdict_told="")
    change.record(Action.LINK_UNCONFIRMED, report=report)


def _confirmation(change: Change, event: Event) -> None:
    _unconfirm(change, _report(event), _finding(change, event))


def _merge(change: Change, event: Event) -> None:
    merge_undo(change, merge=Merge.objects.get(pk=event.data["merge"]))


def _split(change: Change, event: Event) -> None:
    finding = _finding(change, event)
    merge = finding_merge(
        change, source=change.finding(event.data["into"]), target=finding, reason="Split undone."
    )
    # It only restores what was, so it is not offered as a merge that could be undone in turn.
    Merge.objects.filter(pk=merge.pk).update(undone_at=merge.created_at)
    automatic = [pk for pk, link in event.data["links"].items() if link == Report.Link.AUTOMATIC]
    for report in Report.objects.filter(pk__in=[*automatic, *event.data["promoted"]]):
        _unconfirm(change, report, finding)


def _dismissal(change: Change, event: Event) -> None:
    Match.objects.filter(pk__in=event.data["matches"]).update(verdict="")
    if event.data["regression"]:
        finding = _finding(change, event)
        finding.regression_of_id = int(change.finding(event.data["other"]).group)
        finding.save()
        index_regroup(change, reports=finding.reports.all())


def _disposition(change: Change, event: Event) -> None:
    report_dispose(change, report=_report(event), disposition=event.data["was"])


def _reply(change: Change, event: Event) -> None:
    reply_withdraw(change, added=event)


def _flags(change: Change, events: list[Event]) -> None:
    """Raise again what the change settled. A reporter's message comes back only with its answer."""
    cleared = [
        event.data["flag"]
        for event in events
        if event.action == Action.FLAG_CLEARED and event.data["kind"] != Flag.Kind.REPLY
    ]
    flags_restore(change, flags=Flag.objects.filter(pk__in=cleared))


def _stack(change: Change, event: Event) -> None:
    dismissals = Event.objects.filter(change=event.change, action=Action.SUGGESTION_DISMISSED)
    unticked = [change.finding(each.data["other"]) for each in dismissals]
    stack_restore(change, findings={*change.touched.values(), *unticked})


# A change is taken back event by event, from its last to its first. Its other events follow by themselves.
_REVERSALS: dict[str, Callable[[Change, Event], None]] = {
    Action.STACK_DECIDED: _stack,
    Action.FINDING_MERGED: _merge,
    Action.FINDING_SPLIT: _split,
    Action.FINDING_STATE_CHANGED: _verdict,
    Action.FINDING_GRADED: _verdict,
    Action.LINK_CONFIRMED: _confirmation,
    Action.SUGGESTION_DISMISSED: _dismissal,
    Action.REPORT_DISPOSED: _disposition,
    Action.FINDING_ASSIGNED: _assignment,
    Action.REPLY_ADDED: _reply,
}
_FINAL = frozenset(
    {Action.APPEAL_DECIDED, Action.CHANGE_UNDONE, Action.FINDING_UNMERGED, "flag.raised:appeal"}
)
# Any change may end in these, so they are what was asked for only if it begins with them.
_CONSEQUENCES = frozenset({Action.FINDING_ASSIGNED, Action.REPLY_ADDED})


def _reversible(events: list[Event]) -> list[Event]:
    """The events to take back, or none if the change is final."""
    actions = {event.action for event in events} | {f"{e.action}:{e.data.get('kind')}" for e in events}
    followed = _CONSEQUENCES - {event.action for event in events[:1]}
    return [] if actions & _FINAL else [e for e in events if e.action in _REVERSALS.keys() - followed]


def can_undo(change: Change) -> bool:
    return bool(_reversible(change.events))


def undo(*, actor: User, change_id: UUID) -> Change:
    """Reverse a change, and withdraw its replies if they have not left, unless someone has built on it."""
    events = list(Event.objects.visible_to(actor).filter(change=change_id, actor=actor))
    if not events:
        raise NotFound("No such change of yours.")
    steps = _reversible(events)
    if not steps:
        raise Conflict("That change cannot be undone.")
    with acting(actor, events[0].program_id, Right.TRIAGE) as change:
        if Event.objects.filter(change=change_id).count() > len(events):
            raise Conflict("The finding has been changed since, so this can no longer be undone.")
        _refuse_if_built_on(events)
        replies = [event for event in events if event.action == Action.REPLY_ADDED]
        for event in replies:
            _reply(change, event)
        all_withdrawn = len(change.recorded(Action.REPLY_CANCELLED)) == len(replies)
        if steps == replies and not all_withdrawn:
            raise Conflict("That reply has already gone out.")
        for event in reversed(steps):
            if event not in replies:
                _REVERSALS[event.action](change, event)
        _flags(change, events)
        change.record(Action.CHANGE_UNDONE, finding=_finding(change, events[0]), undone=str(change_id))
        # Reporters who never heard the verdict need no correction, unless it had kept another from them.
        send = not all_withdrawn or any(event.action == Action.REPLY_CANCELLED for event in events)
        for finding in list(change.touched.values()):
            summary_refresh(change, finding=finding)
            reporters_answer(change, finding=finding, send=send)
    return change


def _refuse_if_built_on(events: list[Event]) -> None:
    later = Event.objects.filter(program=events[0].program_id, pk__gt=events[-1].pk)
    undos = list(later.filter(action=Action.CHANGE_UNDONE))
    undone = {event.data["undone"] for event in undos}
    if str(events[0].change) in undone:
        raise Conflict("That change has been undone already.")
    standing = later.filter(finding__in={event.finding_id for event in events}).exclude(
        change__in=[*undone, *(event.change for event in undos)]
    )
    if standing.filter(action__in=[*_REVERSALS, Action.FINDING_ABSORBED], actor__isnull=False).exists():
        raise Conflict("The finding has been changed since, so this can no longer be undone.")
