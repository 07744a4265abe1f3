"""A program's terms, tables, campaigns and rounds, loaded once and then read without the database."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from triage.common.amounts import pretty
from triage.payouts.models import BountyTable, Campaign, Rate, Round, Terms
from triage.programs.models import Program

CVSS_BANDS = {"low": (1, 39), "medium": (40, 69), "high": (70, 89), "critical": (90, 100)}
"""In tenths of a point."""
POOL_POLICIES = (Terms.Policy.SHERLOCK, Terms.Policy.CODE4RENA)

Rates = Mapping[tuple[int | None, str], tuple[int, int]]
"""The lowest and highest bounty, by asset id (None for any other) and severity."""


def terms_of(program: Program) -> Terms:
    """The stored terms, or the defaults."""
    stored = Terms.objects.filter(program=program).first()
    return stored or Terms(program=program, currency=program.currency)


@dataclass(frozen=True)
class Policy:
    duplicate_policy: str
    window_hours: int
    thanks: int
    top_up: bool
    pay_known_issues: bool

    @classmethod
    def of(cls, terms: Terms) -> Self:
        return cls(**{field.name: getattr(terms, field.name) for field in fields(cls)})

    @property
    def divides_a_pool(self) -> bool:
        return self.duplicate_policy in POOL_POLICIES


class Version(NamedTuple):
    effective_from: datetime | None
    rates: Rates


class Price(NamedTuple):
    amount: int
    words: str


class Placement(NamedTuple):
    round: Round | None = None
    missed: Round | None = None
    """The round that it came too late for, if that leaves it with nothing."""


def versions_of(program: Program) -> list[Version]:
    rates: dict[int, dict[tuple[int | None, str], tuple[int, int]]] = defaultdict(dict)
    for rate in Rate.objects.filter(table__program=program):
        rates[rate.table_id][rate.asset_id, rate.severity] = rate.low, rate.high
    return [Version(table.effective_from, rates[table.pk]) for table in BountyTable.objects.within(program)]


def in_force(versions: Sequence[Version], at: datetime) -> Version:
    """The first version covers all earlier dates."""
    begun = [version for version in versions if not version.effective_from or version.effective_from <= at]
    return begun[-1] if begun else next(iter(versions), Version(None, {}))


@dataclass(frozen=True)
class Rules:
    program: Program
    terms: Terms
    policy: Policy
    versions: Sequence[Version]
    campaigns: Sequence[Campaign]
    rounds: Sequence[Round]

    @classmethod
    def of(cls, program: Program) -> Self:
        terms = terms_of(program)
        campaigns, rounds = list(Campaign.objects.within(program)), list(Round.objects.within(program))
        return cls(program, terms, Policy.of(terms), versions_of(program), campaigns, rounds)

    def show(self, amount: int) -> str:
        return pretty(amount, self.program.currency)

    def price(
        self, severity: str, *, at: datetime, asset_id: int | None = None, score: float | None = None
    ) -> Price:
        """What the table in force at `at` pays, with the best campaign of that moment."""
        version = in_force(self.versions, at)
        low, high = version.rates.get((asset_id, severity)) or version.rates.get((None, severity), (0, 0))
        if not high:
            return Price(0, f"The bounty table pays nothing for severity “{severity}”.")
        table = "the bounty table"
        if version.effective_from:
            day = version.effective_from.astimezone(ZoneInfo(self.program.timezone)).date()
            table += f" of {day.isoformat()}"
        subject = severity.capitalize() + (
            " on this asset" if asset_id and (asset_id, severity) in version.rates else ""
        )
        if low == high:
            price = Price(low, f"{subject} pays {self.show(low)} by {table}.")
        else:
            amount, words = self._within(low, high, severity, score)
            price = Price(amount, f"{subject} pays {self.show(low)} to {self.show(high)} by {table}. {words}")
        return self._multiplied(price, severity, asset_id, at)

    def _within(self, low: int, high: int, severity: str, score: float | None) -> Price:
        if score is None or severity not in CVSS_BANDS:
            return Price(low, f"With no CVSS score it is the lowest, {self.show(low)}.")
        bottom, top = CVSS_BANDS[severity]
        tenths = min(max(round(score * 10), bottom), top)
        amount = low + _rounded(Decimal((high - low) * (tenths - bottom)) / (top - bottom))
        return Price(
            amount, f"CVSS {score} on the scale {bottom / 10} to {top / 10} gives {self.show(amount)}."
        )

    def _multiplied(self, price: Price, severity: str, asset_id: int | None, at: datetime) -> Price:
        running = [
            campaign
            for campaign in self.campaigns
            if campaign.starts_at <= at < campaign.ends_at
            and campaign.asset_id in {None, asset_id}
            and campaign.severity in {"", severity}
        ]
        if not running:
            return price
        best = max(running, key=lambda campaign: campaign.multiplier)
        amount = _rounded(price.amount * best.multiplier)
        words = f"Campaign “{best.name}”: × {best.multiplier.normalize():f} = {self.show(amount)}."
        return Price(amount, f"{price.words} {words}")

    def place(self, at: datetime) -> Placement:
        """The round of a report that took its place in line at `at`."""
        opened = [each for each in self.rounds if each.opens_at is None or each.opens_at <= at]
        if not opened:
            return Placement()
        last, following = opened[-1], self.rounds[len(opened) :]
        if last.closes_at is None or at < last.closes_at:
            return Placement(last)
        if last.late_reports == Round.Late.TABLE:
            return Placement()
        if last.late_reports == Round.Late.ACCEPT:
            return Placement(last)
        if last.late_reports == Round.Late.NEXT and following:
            return Placement(following[0])
        return Placement(missed=last)

    def span(self, round_: Round) -> tuple[datetime | None, datetime | None]:
        """When the reports of an unsettled round can have been submitted, late ones included."""
        index = self.rounds.index(round_)
        start, end = round_.opens_at, round_.closes_at
        if index and self.rounds[index - 1].late_reports == Round.Late.NEXT:
            start = self.rounds[index - 1].closes_at
        if round_.late_reports == Round.Late.ACCEPT:
            end = next((later.opens_at for later in self.rounds[index + 1 :]), None)
        return start, end


def _rounded(value: Decimal) -> int:
    return int(value.to_integral_value(ROUND_HALF_UP))
