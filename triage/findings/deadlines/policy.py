"""Reading a program's policy: its calendar, the time allowed, and whose turn it is on call."""

import re
from collections.abc import Container, Sequence
from datetime import date, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import holidays

from triage.findings.deadlines.calendar import Calendar
from triage.findings.deadlines.models import Clock, Policy
from triage.programs.models import Program

DEFAULT_DAYS: dict[str, float] = {
    Clock.Kind.FIRST_RESPONSE: 1,
    Clock.Kind.LINK_CHECK: 1,
    Clock.Kind.TRIAGE: 2,
    Clock.Kind.REPLY: 2,
    Clock.Kind.BOUNTY: 1,
    Clock.Kind.RESOLUTION: 30,
}


def policy_of(program: Program) -> Policy:
    policy = Policy.objects.filter(program=program).first() or Policy()
    policy.program = program
    return policy


@cache
def public_holidays(region: str) -> Container[date]:
    """For an ISO 3166 code such as US or DE-BY. Raises NotImplementedError for an unknown one."""
    country, _, subdivision = region.partition("-")
    if not re.fullmatch("[A-Z]{2}(-[A-Z0-9]{1,3})?", region):
        raise NotImplementedError(region)
    return holidays.country_holidays(country, subdiv=subdivision or None)


def calendar_of(policy: Policy) -> Calendar:
    days_off: list[Container[date]] = [set(map(date.fromisoformat, policy.holidays))]
    if policy.country:
        days_off.append(public_holidays(policy.country))
    return Calendar(ZoneInfo(policy.program.timezone), policy.workdays, tuple(days_off))


def time_allowed(policy: Policy, kind: str, severity: str) -> timedelta:
    return timedelta(days=(DEFAULT_DAYS | policy.days | policy.days_by_severity.get(severity, {}))[kind])


def rota_order(rota: Sequence[int], *, starts: date, shift_days: int, today: date) -> list[int]:
    """The rota from today's member on: each stands in for the one before."""
    first = (today - starts).days // shift_days % len(rota) if rota else 0
    return [*rota[first:], *rota[:first]]
