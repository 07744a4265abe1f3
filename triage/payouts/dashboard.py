"""The money dashboard: how the budget has been used, where that leads, and who was paid."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import accumulate
from typing import Any, NamedTuple

from django.db.models import (
    BooleanField,
    Case,
    Count,
    ExpressionWrapper,
    Max,
    Min,
    Q,
    QuerySet,
    Sum,
    Value,
    When,
)
from django.utils import timezone

from triage.common.amounts import to_decimal
from triage.common.errors import under
from triage.findings.models import Finding, Reporter
from triage.findings.states import UNDECIDED, VALID, Severity
from triage.payouts.blockers import PAYEE
from triage.payouts.figures import COMMITTED, NET, PAID, PERSON, in_period, paid_between
from triage.payouts.filters import NONE, SPANS, STAGES, aged
from triage.payouts.ledger import Budget
from triage.payouts.models import Account, Award, Entry, Payee
from triage.payouts.rules import Rules
from triage.programs.days import local_day, year_check
from triage.programs.models import Asset, Program, User

PACE_DAYS = 28
SHORTEST_PACE_DAYS = 7
MOST_POINTS = 200

TOP_EARNERS = 10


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


class Column(NamedTuple):
    name: str
    stage: str
    is_money: bool = True


class Row(NamedTuple):
    label: str
    query: dict[str, Any]
    values: list[int]


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: tuple[Column, ...]
    rows: list[Row]

    def cells(self, currency: str) -> Iterator[tuple[object, ...]]:
        """For CSV, with its header."""
        yield (
            self.key,
            *(f"{each.name} ({currency})" if each.is_money else each.name for each in self.columns),
        )
        for label, _, values in self.rows:
            pairs = zip(self.columns, values, strict=True)
            yield (label, *(to_decimal(value, currency) if each.is_money else value for each, value in pairs))


SPEND = (Column("Awards", "spent", False), Column("Committed", "committed"), Column("Paid", "paid"))
_SUMS = {
    "count": Count("pk"),
    "owed": Sum("amount", filter=COMMITTED, default=0),
    "paid": Sum(NET, filter=PAID, default=0),
}


class Spending:
    """Sums that say anything of a finding or a reporter leave out what is under embargo for `user`."""

    def __init__(
        self, user: User, program: Program, start: date | None = None, end: date | None = None
    ) -> None:
        period = in_period(program, start, end)
        self.program = program
        self.listed = Award.objects.listed_for(user, program).filter(period)
        self.spent = Award.objects.visible_to(user).within(program).filter(period, STAGES["spent"])
        days = self.listed.filter(PAID).values_list("days_to_pay").annotate(Count("pk"))
        self.days_to_pay: dict[int, int] = dict(sorted(days))

    def tables(self) -> list[Table]:
        return [*self._by_finding(), self._ages(), self._times(), self._earners()]

    def days_within(self, share: float) -> int | None:
        """The days in which this share of payments were made."""
        total = sum(self.days_to_pay.values())
        counts = zip(self.days_to_pay, accumulate(self.days_to_pay.values()), strict=True)
        return next((days for days, count in counts if count >= share * total), None)

    def _by_finding(self) -> list[Table]:
        fields = [f"report__finding__{name}" for name in ("severity", "asset", "cwe")]
        sums: list[dict[Any, list[int]]] = [defaultdict(lambda: [0, 0, 0]) for _ in fields]
        for row in self.spent.values_list(*fields).annotate(**_SUMS):
            for by_value, value in zip(sums, row, strict=False):
                by_value[value or None] = [
                    a + b for a, b in zip(by_value[value or None], row[3:], strict=True)
                ]
        severities, assets, weaknesses = sums
        names = dict(Asset.objects.within(self.program).values_list("pk", "name"))
        by_severity = [
            Row((name or "unrated").capitalize(), {"severity": name or NONE}, severities[name])
            for name in (*reversed(Severity.values), None)
            if name in severities
        ]
        by_asset = [
            Row(names.get(pk, "No asset"), {"asset": names.get(pk, NONE)}, v) for pk, v in assets.items()
        ]
        by_cwe = [
            Row(f"CWE-{cwe}" if cwe else "Not classified", {"cwe": cwe or 0}, v)
            for cwe, v in weaknesses.items()
        ]
        return [
            Table("severity", "Spend by severity", SPEND, by_severity),
            Table("asset", "Spend by asset", SPEND, _largest_first(by_asset)),
            Table("weakness", "Spend by weakness", SPEND, _largest_first(by_cwe)),
        ]

    def _ages(self) -> Table:
        columns = (
            Column("Awaiting approval", "waiting", False),
            Column("Proposed", "waiting"),
            Column("Approved, unpaid", "committed", False),
            Column("Committed", "committed"),
        )
        unpaid = self.listed.filter(state__in=[*Award.UNPAID, Award.State.SENT])
        approved = ExpressionWrapper(Q(approved_at__isnull=False), BooleanField())
        span = Case(*(When(aged(name), then=Value(name)) for name in SPANS))
        rows = {name: Row(_days(name), {"age": name}, [0, 0, 0, 0]) for name in SPANS}
        for name, is_approved, count, total in unpaid.values_list(span, approved).annotate(
            Count("pk"), Sum("amount")
        ):
            if name:
                rows[name].values[2 * is_approved : 2 * is_approved + 2] = count, total
        return Table("age", "Awaiting approval and unpaid, by age", columns, list(rows.values()))

    def _times(self) -> Table:
        counts: Counter[str] = Counter()
        for days, count in self.days_to_pay.items():
            counts[next((name for name, (_, most) in SPANS.items() if days <= most), "91+")] += count
        rows = [Row(_days(name), {"took": name}, [counts[name]]) for name in SPANS]
        return Table(
            "time_to_pay", "Time from submission to payment", (Column("Payments", "paid", False),), rows
        )

    def _earners(self) -> Table:
        named: QuerySet[Award] = self.spent.exclude(reporter=None)
        sums = named.values_list(PERSON).annotate(**_SUMS).alias(total=Sum(NET)).order_by("-total", PERSON)
        top = list(sums[:TOP_EARNERS])
        handles = dict(Reporter.objects.filter(pk__in=[row[0] for row in top]).values_list("pk", "handle"))
        rows = [Row(handles[person], {"reporter": person}, list(values)) for person, *values in top]
        return Table("earner", "Top earners", SPEND, rows)


def _days(span: str) -> str:
    return f"{span.replace('-', '–')} days"


def _largest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-sum(row.values[1:]), row.label))


@dataclass
class Earned:
    payee: Payee | None
    people: dict[int, str] = field(default_factory=dict)
    """The handles of the reporters paid through it, by id."""
    awards: int = 0
    by_us: int = 0
    by_platforms: int = 0

    @property
    def total(self) -> int:
        return self.by_us + self.by_platforms


def years_paid(program: Program) -> list[int]:
    days = Award.objects.within(program).filter(PAID).aggregate(first=Min("paid_on"), last=Max("paid_on"))
    return list(range(days["last"].year, days["first"].year - 1, -1)) if days["first"] else []


def yearly_totals(user: User, program: Program, year: int) -> tuple[list[Earned], int]:
    """Largest first, and the sum that an embargo keeps `user` from attributing. Only finance gets payees."""
    with under("year"):
        year_check(year)
    in_year = paid_between(date(year, 1, 1), date(year, 12, 31))
    paid = Award.objects.visible_to(user).within(program).filter(in_year)
    payees = Payee.objects.visible_to(user).filter(pk__in=paid.values(payee=PAYEE))
    known = {payee.pk: payee for payee in payees}
    handles = dict(Reporter.objects.filter(pk__in=paid.values(person=PERSON)).values_list("pk", "handle"))
    rows: dict[Payee | int | None, Earned] = {}
    groups = paid.values_list(PERSON, PAYEE, "channel").annotate(count=Count("pk"), total=Sum(NET))
    for person, payee_id, channel, count, total in groups:
        payee = known.get(payee_id)
        row = rows.setdefault(payee or person, Earned(payee))
        row.people |= {person: handles[person]} if person else {}
        row.awards += count
        row.by_us += 0 if channel else total
        row.by_platforms += total if channel else 0
    listed = (
        Award.objects.listed_for(user, program).filter(in_year).aggregate(total=Sum(NET, default=0))["total"]
    )
    earned = sorted(rows.values(), key=lambda row: -row.total)
    return earned, listed - sum(row.total for row in earned)


def yearly_cells(rows: list[Earned], sealed: int, year: int, currency: str) -> Iterator[tuple[object, ...]]:
    """For CSV, with its header."""
    yield (
        "year",
        "reporters",
        "name",
        "country",
        "tax_form",
        "awards",
        "by_us",
        "by_platforms",
        "total",
        "currency",
    )
    for row in rows:
        payee = (row.payee.name, row.payee.country, row.payee.tax_form) if row.payee else ("", "", "")
        amounts = (to_decimal(amount, currency) for amount in (row.by_us, row.by_platforms, row.total))
        yield (year, ", ".join(row.people.values()), *payee, row.awards, *amounts, currency)
    if sealed:
        yield (year, "(under embargo)", *[""] * 6, to_decimal(sealed, currency), currency)
