"""Checking that the ledger, the awards and the budget agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Sum

from triage.common.amounts import pretty
from triage.payouts.cases import cases_of
from triage.payouts.dues import calculate
from triage.payouts.ledger import BUDGETED
from triage.payouts.models import Account, Award, Entry, Payment, Round
from triage.payouts.movement import State, position
from triage.payouts.recount import Balance, awards_by_person, scope_of, standing_differences
from triage.payouts.rules import Rules
from triage.programs.models import Program

_HOLDING = (Account.COMMITTED, Account.PAID, Account.OUTSIDE)


def ledger_faults(program: Program) -> list[str]:
    """Every disagreement, in words. While others may be writing, call it inside a change."""
    rules = Rules.of(program)
    by_award: dict[int | None, Counter[str]] = defaultdict(Counter)
    return [
        *_replay(rules, by_award),
        *_awards(rules, by_award),
        *_payments(program),
        *_fees(program, by_award),
        *_dues(rules),
        *_pools(program),
    ]


def _replay(rules: Rules, by_award: dict[int | None, Counter[str]]) -> Iterator[str]:
    """Add the ledger up from its first row, filling `by_award` with what each award has in each account."""
    balances: Counter[str] = Counter()
    expected, sound = 1, True
    for entry in Entry.objects.within(rules.program).order_by("number").iterator():
        if entry.number != expected:
            yield f"Entry {expected} is missing."
        expected = entry.number + 1
        for accounts in (balances, by_award[entry.award_id]):
            accounts[entry.source] -= entry.amount
            accounts[entry.target] += entry.amount
        if sound and any(getattr(entry, account) != balances[account] for account in BUDGETED):
            sound = False
            yield f"From entry {entry.number} on, the balances are not the sum of the entries."
        if entry.award_id and entry.currency != rules.program.currency:
            yield f"Entry {entry.number} is in {entry.currency}, not {rules.program.currency}."
    funded, budget = sum(balances[account] for account in BUDGETED), rules.terms.budget or 0
    if funded != budget:
        yield f"The budget is {rules.show(budget)}, but the ledger holds {rules.show(funded)}."
    if rules.terms.currency != rules.program.currency:
        yield f"Amounts are stored in {rules.terms.currency}, but the program is in {rules.program.currency}."
    if any(by_award[None][account] for account in _HOLDING):
        yield "Money is committed or paid with no award."


def _awards(rules: Rules, by_award: dict[int | None, Counter[str]]) -> Iterator[str]:
    for award in Award.objects.within(rules.program).defer("explanation", "policy").iterator():
        lies_in, amount = position(award)
        for account in _HOLDING:
            wanted, found = amount * (account == lies_in), by_award[award.pk][account]
            if wanted != found:
                yield (
                    f"{award} is {award.state}, so {rules.show(wanted)} of it should be in “{account}”; "
                    f"the ledger has {rules.show(found)}."
                )


def _payments(program: Program) -> Iterator[str]:
    fitting = dict.fromkeys(Payment.UNDER_WAY, State.SENT)
    fitting |= {Payment.State.READY: State.APPROVED, Payment.State.PAID: State.PAID}
    payments = Payment.objects.within(program)
    live = payments.filter(state__in=Payment.LIVE)
    for payment in live.select_related("award").defer("award__explanation", "award__policy").iterator():
        award, wanted = payment.award, fitting[Payment.State(payment.state)]
        if (award.state, award.amount) != (wanted, payment.amount) or (payment.batch_id and award.channel):
            yield f"A payment of {award} is {payment.state}, which does not fit the award."
    gone = Award.objects.within(program).filter(state__in=Award.GONE)
    for award in gone.exclude(pk__in=live.values("award")):
        yield f"{award} is {award.state}, but has no payment."


def _fees(program: Program, by_award: dict[int | None, Counter[str]]) -> Iterator[str]:
    """A payment can get an award of its own after its fee was posted, so that one counts with the first."""
    payments = Payment.objects.within(program)
    first: dict[int | None, int | None] = dict(
        payments.exclude(meant_for=None).values_list("award", "meant_for")
    )
    charged = payments.filter(fee__gt=0, fee_currency="")
    charged = charged.exclude(state=Payment.State.SUSPECTED, repeats__isnull=False)
    missing: Counter[int | None] = Counter()
    for award_id, fee in charged.values_list("award", "fee"):
        missing[first.get(award_id, award_id)] += fee
    for pk, accounts in by_award.items():
        missing[first.get(pk, pk)] -= accounts[Account.FEES]
    for pk in +missing:
        yield f"A-{pk} has fees that are not in the ledger."


def _dues(rules: Rules) -> Iterator[str]:
    findings, show = scope_of(rules, None), rules.show
    differences = standing_differences(findings)
    for calculation in calculate(rules, cases_of(findings).values()).values():
        for due, awards in awards_by_person(calculation):
            balance = Balance(calculation, due, awards)
            raised = {(each.due, each.paid) for award in awards for each in differences[award.pk]}
            if balance.unpaid and balance.promised != balance.owed:
                owed = show(max(balance.owed, 0))
                yield f"{balance.unpaid[0]} promises {show(balance.promised)}, but {owed} is owed."
            elif due and not (balance.unpaid or balance.paid or balance.declined):
                yield f"{show(due.amount)} is due for {due.report}, which has no award."
            elif balance.differs and (balance.due, balance.paid) not in raised:
                yield (
                    f"{balance.gone[-1]}: {show(balance.paid)} was paid and {show(balance.due)} is due, "
                    "but no difference was raised."
                )


def _pools(program: Program) -> Iterator[str]:
    for round_ in Round.objects.within(program).annotate(frozen=Sum("shares__amount")):
        if (round_.frozen or 0) > round_.pool:
            yield f"Round “{round_}” froze {pretty(round_.frozen, program.currency)}, more than its pool."
