"""Awards, summed. Each cell knows the filters that list its rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import Any, NamedTuple

from django.db.models import BooleanField, Case, Count, ExpressionWrapper, Q, QuerySet, Sum, Value, When

from triage.common.amounts import to_decimal
from triage.findings.models import Reporter
from triage.findings.states import Severity
from triage.payouts.figures import COMMITTED, NET, PAID, PERSON
from triage.payouts.filters import NONE, SPANS, STAGES, aged, in_period
from triage.payouts.models import Award
from triage.programs.models import Asset, Program, User

TOP_EARNERS = 10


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
