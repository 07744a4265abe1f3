"""How the budget has been used, where that leads, and what the open findings may add."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Sum
from django.utils import timezone

from triage.findings.models import Finding
from triage.findings.states import UNDECIDED, VALID, Severity
from triage.payouts.ledger import Budget
from triage.payouts.models import Account, Entry
from triage.payouts.rules import Rules
from triage.programs.days import local_day
from triage.programs.models import Program, User

PACE_DAYS = 28
SHORTEST_PACE_DAYS = 7
MOST_POINTS = 200


class Point(NamedTuple):
    day: date
    committed: int
    paid: int


@dataclass(frozen=True)
class Burn:
    points: list[Point]
    """The balances at the end of each day; over a long period, of every few days."""
    step: int
    pace: int
    """What was committed or paid on an average day of late."""
    runs_out_on: date | None


def burn_of(program: Program, budget: Budget, start: date | None, end: date | None) -> Burn:
    moves: dict[date, Counter[str]] = defaultdict(Counter)
    entries = Entry.objects.within(program).values_list("day", "source", "target").annotate(Sum("amount"))
    for day, source, target, amount in entries:
        if {source, target} & {Account.COMMITTED, Account.PAID}:
            moves[day].update({source: -amount, target: amount})
    today = local_day(program)
    began = min(moves, default=today)
    recent = [moved for day, moved in moves.items() if (today - day).days < PACE_DAYS]
    used = sum(moved[Account.COMMITTED] + moved[Account.PAID] for moved in recent)
    pace = max(used, 0) // min(max((today - began).days + 1, SHORTEST_PACE_DAYS), PACE_DAYS)
    runs_out_on = None
    if pace and budget.remaining is not None and (days := max(budget.remaining, 0) // pace) <= 3650:
        runs_out_on = today + timedelta(days=days)

    first, last = start or min(began - timedelta(days=1), today - timedelta(days=6)), min(end or today, today)
    step = max(last - first, timedelta()).days // MOST_POINTS + 1
    pending = sorted(moves, reverse=True)
    balances: Counter[str] = Counter()
    points = []
    for offset in reversed(range(0, (last - first).days + 1, step)):
        day = last - timedelta(days=offset)
        while pending and pending[-1] <= day:
            balances.update(moves[pending.pop()])
        points.append(Point(day, balances[Account.COMMITTED], balances[Account.PAID]))
    return Burn(points, step, pace, runs_out_on)


class OpenCost(NamedTuple):
    claimed: str
    findings: int
    decided: int
    """The past verdicts on such claims that `likely` rests on."""
    likely: int
    as_claimed: int


def open_costs(user: User, rules: Rules) -> list[OpenCost]:
    """Undecided findings by claimed severity, priced by what such claims have turned out to be.

    One imagined verdict that agrees with the claim is added, so a program with no history gets the table's
    price. An unrated claim is imagined as medium, and a range counts at its lowest.
    """
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    waiting: dict[str, Counter[int | None]] = defaultdict(Counter)
    findings = Finding.objects.visible_to(user).within(rules.program).live()
    # Counting states and not ids lets this be read from the index `finding_by_claim` alone.
    groups = findings.values_list("state", "claimed_severity", "severity", "asset").annotate(Count("state"))
    for state, claimed, severity, asset_id, count in groups:
        if state in UNDECIDED:
            waiting[claimed][asset_id] += count
        else:
            verdicts[claimed][severity if state in VALID else ""] += count
    now = timezone.now()

    def cost(severity: str, assets: Counter[int | None]) -> int:
        return sum(rules.price(severity, at=now, asset_id=pk).amount * count for pk, count in assets.items())

    costs = []
    for claimed in (*reversed(Severity.values), ""):
        if assets := waiting.get(claimed):
            past, as_claimed = verdicts[claimed], cost(claimed or Severity.MEDIUM, assets)
            weighted = as_claimed + sum(
                cost(severity, assets) * n for severity, n in past.items() if severity
            )
            costs.append(
                OpenCost(claimed, assets.total(), past.total(), weighted // (past.total() + 1), as_claimed)
            )
    return costs
