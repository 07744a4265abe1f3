"""Budget, duplicate policy, bounty tables, campaigns and rounds."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from pydantic import BeforeValidator, PlainValidator

from triage.common.amounts import to_minor
from triage.common.errors import under
from triage.findings.change import Change
from triage.findings.states import Severity
from triage.payouts.budgets import past_budget_set
from triage.payouts.models import Campaign, PastBudget, Round, Terms
from triage.payouts.rounds import round_set
from triage.payouts.rules import Rates, in_force, versions_of
from triage.payouts.terms import (
    AMOUNTS,
    campaign_set,
    currency_follow,
    pool_ensure,
    range_check,
    table_set,
    terms_set,
)
from triage.programs.assets import asset_named, assets_named
from triage.programs.days import local_start
from triage.workflows.configuring.section import Day, Name, Section, bounded, named_once


def _amount(value: object) -> Decimal | int | str:
    if isinstance(value, bool) or not isinstance(value, Decimal | int | str):
        raise ValueError("give an amount, such as 1500.00")
    return value


def _moment(value: object) -> date:
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    if not isinstance(value, date):
        raise ValueError("give a date or a time, such as 2026-03-02T09:00:00Z")
    return bounded(value)


Amount = Annotated[Decimal | int | str, PlainValidator(_amount)]
Moment = Annotated[date, PlainValidator(_moment)]
Range = Annotated[
    tuple[Amount, Amount],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else (given, given)),
]


class RateKeys(Section):
    critical: Range | None = None
    high: Range | None = None
    medium: Range | None = None
    low: Range | None = None
    none: Range | None = None


class TableKeys(RateKeys):
    assets: dict[Name, RateKeys] = {}


class VersionKeys(TableKeys):
    effective_from: Moment


class PayoutKeys(Section):
    budget_starts: Day | None = None
    budget_ends: Day | None = None
    window_hours: int | None = None
    thanks: Amount | None = None
    top_up: bool | None = None
    pay_known_issues: bool | None = None
    self_approval: bool | None = None
    require_clearance: bool | None = None
    platform_channels: list[Name] | None = None
    minimum_payout: Amount | None = None
    paypal_item_limit: Amount | None = None
    decimal_comma: bool | None = None
    wise_columns: list[Name] | None = None


class CampaignKeys(Section):
    name: Name
    starts_at: Moment
    ends_at: Moment
    multiplier: Decimal
    asset: Name | None = None
    severity: Severity | None = None


class RoundKeys(Section):
    name: Name
    opens_at: Moment | None = None
    closes_at: Moment | None = None
    pool: Amount | None = None
    late_reports: Round.Late | None = None
    appeal_hours: int | None = None


class PastBudgetKeys(Section):
    starts: Day
    ends: Day
    amount: Amount


class Keys(Section):
    budget: Amount | None = None
    duplicate_policy: Terms.Policy | None = None
    payouts: PayoutKeys = PayoutKeys()
    bounties: TableKeys | None = None
    bounty_versions: list[VersionKeys] = []
    campaigns: list[CampaignKeys] = []
    rounds: list[RoundKeys] = []
    past_budgets: list[PastBudgetKeys] = []


def _minor(change: Change, key: str, amount: Decimal | int | str) -> int:
    with under(key):
        return to_minor(amount, change.program.currency)


def _aware(change: Change, moment: date) -> datetime:
    """A date is its first moment, and a time with no offset is local, both in the program's time zone."""
    if not isinstance(moment, datetime):
        return local_start(change.program, moment)
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(change.program.timezone))


def _given(section: Section) -> dict[str, Any]:
    return {name: value for name, value in section if value is not None}


def apply(change: Change, keys: Keys) -> list[str]:
    named_once("campaigns", [campaign.name for campaign in keys.campaigns])
    named_once("rounds", [round_.name for round_ in keys.rounds])
    with under("currency"):
        currency_follow(change)
    budgets = PastBudget.objects.within(change.program)
    stored = list(budgets.values_list("pk", flat=True))
    lines = _terms(change, keys) + _tables(change, keys)
    # Moving the start has just kept the old budget. What the file says of those days takes its place.
    for past in keys.past_budgets:
        budgets.exclude(pk__in=stored).filter(starts__lte=past.ends, ends__gte=past.starts).delete()
    for number, past in enumerate(keys.past_budgets, 1):
        amount = _minor(change, f"past_budgets[{number}].amount", past.amount)
        with under(f"past_budgets[{number}]"):
            lines += past_budget_set(change, starts=past.starts, ends=past.ends, amount=amount, replace=True)
    for number, campaign in enumerate(keys.campaigns, 1):
        with under(f"campaigns[{number}]"):
            lines += _campaign(change, campaign)
    for number, round_ in enumerate(keys.rounds, 1):
        values = _given(round_)
        values |= {name: _aware(change, values[name]) for name in values.keys() & {"opens_at", "closes_at"}}
        if round_.pool is not None:
            values["pool"] = _minor(change, f"rounds[{number}].pool", round_.pool)
        with under(f"rounds[{number}]"):
            lines += round_set(change, **values)[1]
    with under("duplicate_policy"):
        return lines + pool_ensure(change)


def _terms(change: Change, keys: Keys) -> list[str]:
    """The period comes before the budget, since it decides how much of the budget is used."""
    values = _given(keys.payouts)
    values |= {name: _minor(change, f"payouts.{name}", values[name]) for name in AMOUNTS if name in values}
    if keys.duplicate_policy:
        values["duplicate_policy"] = keys.duplicate_policy.value
    with under("payouts"):
        lines = terms_set(change, **values) if values else []
    if keys.budget is not None:
        budget = _minor(change, "budget", keys.budget)
        with under("budget"):
            lines += terms_set(change, budget=budget)
    return lines


def _tables(change: Change, keys: Keys) -> list[str]:
    """Each table changes the rates that it names, and keeps the rest from the version before it."""
    lines = []
    if keys.bounties:
        earliest, versions = bool(keys.bounty_versions), versions_of(change.program)
        base = versions[0] if earliest and versions else in_force(versions, timezone.now())
        rates = {**base.rates, **_rates(change, "bounties", keys.bounties)}
        lines += table_set(change, rates=rates, earliest=earliest) if rates else []
    dated = [
        (_aware(change, table.effective_from), n, table) for n, table in enumerate(keys.bounty_versions, 1)
    ]
    for moment, number, table in sorted(dated):
        base = in_force(versions_of(change.program), moment)
        rates = {**base.rates, **_rates(change, f"bounty_versions[{number}]", table)}
        lines += table_set(change, rates=rates, effective_from=moment)
    return lines


def _rates(change: Change, key: str, table: TableKeys) -> Rates:
    rows: list[tuple[str, int | None, RateKeys]] = [(key, None, table)]
    for name, row in table.assets.items():
        (asset,) = assets_named(change.program, [name], f"{key}.assets")
        rows.append((f"{key}.assets.{name}", asset.pk, row))
    rates = {}
    for path, asset_id, row in rows:
        for severity in Severity.values:
            if given := getattr(row, severity):
                with under(f"{path}.{severity}"):
                    low, high = (to_minor(amount, change.program.currency) for amount in given)
                    range_check(low, high)
                rates[asset_id, severity] = low, high
    return rates


def _campaign(change: Change, given: CampaignKeys) -> list[str]:
    stored = Campaign.objects.within(change.program).filter(name=given.name).first() or Campaign()
    return campaign_set(
        change,
        name=given.name,
        starts_at=_aware(change, given.starts_at),
        ends_at=_aware(change, given.ends_at),
        multiplier=given.multiplier,
        asset=asset_named(change.program, given.asset) if given.asset else stored.asset,
        severity=given.severity or stored.severity,
    )
