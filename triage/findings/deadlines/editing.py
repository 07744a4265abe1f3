"""A policy in the words that files, pages and the API share."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from triage.common.errors import BadInput, under
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.deadlines.models import Policy
from triage.findings.deadlines.policy import DEFAULT_DAYS, policy_of, public_holidays
from triage.findings.routing.roster import triager_named
from triage.findings.states import Severity
from triage.programs.days import local_day
from triage.programs.models import User

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_HOLIDAYS = 1000
DAYS_RANGE = (0.01, 730)
RANGES = {"critical_hours": (0.25, 168), "acknowledge_minutes": (1, 1440), "shift_days": (1, 90)}
# What these change is worked out when it is needed, so no stored deadline moves with them.
ON_CALL_KEYS = frozenset({"on_call", "rota_starts", "shift_days", "acknowledge_minutes"})


def policy_described(policy: Policy) -> dict[str, Any]:
    names = dict(User.objects.filter(pk__in=policy.rota).values_list("pk", "username"))
    return {
        **{str(kind): days for kind, days in (DEFAULT_DAYS | policy.days).items()},
        "by_severity": policy.days_by_severity,
        "workdays": [WEEKDAYS[day] for day in policy.workdays],
        "country": policy.country,
        "holidays": [date.fromisoformat(day) for day in policy.holidays],
        "on_call": [names[user_id] for user_id in policy.rota],
        "rota_starts": policy.rota_starts,
        **{key: getattr(policy, key) for key in RANGES},
    }


def policy_set(change: Change, *, values: Mapping[str, Any]) -> list[str]:
    """Set the keys of `policy_described` that are given, and return those that changed.

    In `by_severity`, None for a kind goes back to the days of all severities.
    """
    policy = policy_of(change.program)
    before = policy_described(policy)
    for key, value in values.items():
        if value is not None and value != before[key]:
            with under(key):
                _set(policy, key, value)
    if policy.rota and policy.rota_starts is None:
        today = local_day(change.program)
        policy.rota_starts = today - timedelta(days=today.weekday() % policy.shift_days)
    changed = [key for key, value in policy_described(policy).items() if value != before[key]]
    if changed:
        policy.save()
        change.record(Action.DEADLINES_CHANGED, keys=changed)
    return changed


def _set(policy: Policy, key: str, value: Any) -> None:
    if key in DEFAULT_DAYS:
        policy.days = policy.days | {key: float(_within(value, *DAYS_RANGE))}
    elif key in RANGES:
        setattr(policy, key, _within(value, *RANGES[key]))
    elif key == "by_severity":
        policy.days_by_severity = _by_severity(policy.days_by_severity, value)
    elif key == "workdays":
        if not value or not set(value) <= set(WEEKDAYS):
            raise BadInput(f"Name at least one day, out of {', '.join(WEEKDAYS)}.")
        policy.workdays = sorted({WEEKDAYS.index(day) for day in value})
    elif key == "country":
        policy.country = _region(value)
    elif key == "holidays":
        if len(value) > MAX_HOLIDAYS:
            raise BadInput(f"At most {MAX_HOLIDAYS:,} dates can be listed.")
        policy.holidays = sorted({day.isoformat() for day in value})
    elif key == "on_call":
        policy.rota = [triager_named(policy.program, username).user_id for username in value]
    else:
        policy.rota_starts = value


def _within(value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise BadInput(f"{str(value).removesuffix('.0')} is not between {low:g} and {high:g}.")
    return value


def _by_severity(
    stored: Mapping[str, Mapping[str, float]], given: Mapping[str, Mapping[str, float | None]]
) -> dict[str, dict[str, float]]:
    merged: dict[str, dict[str, float]] = {}
    for severity in {*stored, *given}:
        days = {**stored.get(severity, {}), **given.get(severity, {})}
        if severity not in Severity.values:
            raise BadInput(f"A severity is one of {', '.join(Severity.values)}.")
        if not set(days) <= set(DEFAULT_DAYS):
            raise BadInput(f"A deadline is one of {', '.join(DEFAULT_DAYS)}.")
        for kind, allowed in days.items():
            if allowed is not None:
                with under(f"{severity}.{kind}"):
                    merged.setdefault(str(severity), {})[str(kind)] = float(_within(allowed, *DAYS_RANGE))
    return merged


def _region(text: str) -> str:
    country, dash, subdivision = storable(text).strip().partition("-")
    region = country.upper() + dash + subdivision.upper()
    try:
        if region:
            public_holidays(region)
    except NotImplementedError:
        raise BadInput(
            f"No public holidays are known for “{region}”. Give a code such as US or DE-BY."
        ) from None
    return region
