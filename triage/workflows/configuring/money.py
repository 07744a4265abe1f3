"""Budget, bounty table and duplicate policy."""

from decimal import Decimal

from triage.common.amounts import to_minor
from triage.findings.change import Change
from triage.findings.states import Severity
from triage.payouts.ledger import ledger_post
from triage.payouts.models import Account, BountyTable, Rate, Terms
from triage.workflows.configuring.section import Section, update


class Keys(Section):
    budget: Decimal | None = None
    duplicate_policy: Terms.Policy | None = None
    bounties: dict[Severity, Decimal] = {}


def apply(change: Change, keys: Keys) -> list[str]:
    currency = change.program.currency
    terms, _ = Terms.objects.get_or_create(program=change.program, defaults={"currency": currency})
    budget = None if keys.budget is None else to_minor(keys.budget, currency)
    if budget is not None:
        more = budget - (terms.budget or 0)
        ledger_post(change, "budget.set", source=Account.FUNDING, target=Account.REMAINING, amount=more)
    lines = update(terms, "payouts", {"budget": budget, "duplicate_policy": keys.duplicate_policy})
    for severity, given in keys.bounties.items():
        table, _ = BountyTable.objects.get_or_create(program=change.program, effective_from=None)
        amount = to_minor(given, currency)
        Rate.objects.update_or_create(
            table=table, severity=severity, defaults={"low": amount, "high": amount}
        )
    return lines
