"""A person's changes to who gets findings, and by when."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from triage.common.errors import Conflict
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.deadlines.alarms import alarm_end
from triage.findings.deadlines.editing import policy_set
from triage.findings.deadlines.models import Alarm
from triage.findings.routing import availability, rules
from triage.findings.routing.assignment import finding_route
from triage.findings.routing.models import Absence, Rule, Team
from triage.findings.routing.roster import triager_named
from triage.programs.access import Right
from triage.programs.models import User
from triage.workflows.change import acting, acting_on


def _rule(change: Change, actor: User, rule_id: int) -> Rule:
    return Rule.objects.within(change.program).ordered_rules().get_visible(actor, pk=rule_id)


def _team(change: Change, actor: User, team_id: int) -> Team:
    return Team.objects.within(change.program).get_visible(actor, pk=team_id)


def save_rule(*, actor: User, program_id: int, draft: rules.Draft, rule_id: int | None = None) -> Rule:
    with acting(actor, program_id, Right.MANAGE) as change:
        replacing = None if rule_id is None else _rule(change, actor, rule_id)
        return rules.rule_save(change, draft=draft, replacing=replacing)[0]


def remove_rule(*, actor: User, program_id: int, rule_id: int) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        rules.rule_remove(change, rule=_rule(change, actor, rule_id))


def move_rule(*, actor: User, program_id: int, rule_id: int, place: int) -> None:
    """The first place is 1."""
    with acting(actor, program_id, Right.MANAGE) as change:
        rule = _rule(change, actor, rule_id)
        others = Rule.objects.within(change.program).ordered_rules().exclude(pk=rule.pk)
        ahead = [other.pk for other in others][: max(place - 1, 0)]
        rules.rules_order(change, first=[*ahead, rule.pk])


def set_fallback(*, actor: User, program_id: int, to: str) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        rules.fallback_set(change, to=to)


def save_team(
    *, actor: User, program_id: int, name: str, usernames: Sequence[str], team_id: int | None = None
) -> Team:
    with acting(actor, program_id, Right.MANAGE) as change:
        replacing = None if team_id is None else _team(change, actor, team_id)
        return rules.team_save(change, name=name, usernames=usernames, replacing=replacing)[0]


def remove_team(*, actor: User, program_id: int, team_id: int) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        rules.team_remove(change, team=_team(change, actor, team_id))


def set_capacities(*, actor: User, program_id: int, limits: Mapping[str, int | None]) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        for username, limit in limits.items():
            availability.capacity_set(change, member=triager_named(change.program, username), limit=limit)


def _right_over(actor: User, username: str) -> Right:
    """Reviewers enter their own time away."""
    return Right.TRIAGE if username == actor.username else Right.MANAGE


def add_absence(*, actor: User, program_id: int, username: str, first_day: date, last_day: date) -> Absence:
    with acting(actor, program_id, _right_over(actor, username)) as change:
        member = triager_named(change.program, username)
        return availability.absence_add(change, member=member, first_day=first_day, last_day=last_day)[0]


def remove_absence(*, actor: User, absence_id: int) -> None:
    member = Absence.objects.get_visible(actor, pk=absence_id).member
    with acting(actor, member.program_id, _right_over(actor, member.user.username)) as change:
        availability.absence_remove(change, absence=Absence.objects.get_visible(actor, pk=absence_id))


def set_policy(*, actor: User, program_id: int, values: Mapping[str, Any]) -> None:
    with acting(actor, program_id, Right.MANAGE) as change:
        policy_set(change, values=values)


def reroute(*, actor: User, finding_id: int) -> Change:
    """Hand a finding back to the rules, even one that a person assigned."""
    with acting_on(actor, finding_id) as (change, finding):
        finding_route(change, finding=finding, because=f"Routed again by {actor}")
    return change


def acknowledge(*, actor: User, finding_id: int) -> Change:
    """Say that a possible critical has been seen. Its clocks run on."""
    with acting_on(actor, finding_id) as (change, finding):
        alarms = list(Alarm.objects.filter(finding=finding))
        if not alarms:
            raise Conflict(f"{finding} has raised no alarm.")
        for alarm in alarms:
            if alarm.ended_at is None:
                alarm_end(change, alarm=alarm)
                change.record(Action.ALARM_ACKNOWLEDGED, finding=finding)
    return change
