"""The budget of each period, and how much of it was used. The present one is in Terms and the ledger."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, TypedDict

from django.db.models import Count, Max, Min, Q

from triage.common.amounts import pretty, to_decimal
from triage.common.errors import BadInput, Conflict
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.payouts.figures import KEPT, PAID, PERSON, PROPOSED, PUBLISHABLE, Figures
from triage.payouts.ledger import budget_of
from triage.payouts.models import Award, Entry, PastBudget, Terms
from triage.payouts.rules import terms_of
from triage.programs.days import Period, local_day, local_start, period_check
from triage.programs.models import Program

DAY = timedelta(days=1)


@dataclass(frozen=True)
class BudgetUse:
    """In minor units, over the budget's whole period. What is unpaid always falls to the present one."""

    starts: date
    ends: date | None
    total: int
    paid: int
    committed: int = 0
    proposed: int = 0
    id: int | None = None
    """That of its PastBudget. The present one has none."""

    @property
    def left(self) -> int:
        """After what is proposed too, so it is below zero if not all of that can be approved."""
        return self.total - self.paid - self.committed - self.proposed


def _start(program: Program, starts: date | None) -> date:
    """With no start set, a budget began with the program, or with the first payment charged to it."""
    if starts:
        return starts
    charged = Award.objects.within(program).filter(PAID, in_budget=True)
    return min(
        local_day(program, program.created_at), charged.aggregate(day=Min("paid_on"))["day"] or date.max
    )


def budgets_of(period: Period) -> list[BudgetUse]:
    """Those that cover a day of `period`, earliest first. The present one is charged even after its end."""
    program, first, last = period.program, period.start or date.min, period.end or date.max
    found = []
    if past := PastBudget.objects.within(program).filter(starts__lte=last, ends__gte=first):
        span = Period(program, min(each.starts for each in past), max(each.ends for each in past))
        days = Figures(span, where=PAID & Q(in_budget=False)).by("day")
        for each in past:
            paid = sum(sums.paid for day, sums in days.items() if each.starts <= day <= each.ends)
            found.append(BudgetUse(each.starts, each.ends, each.amount, paid, id=each.pk))
    terms, now = terms_of(program), budget_of(program)
    if now.total is not None and (starts := _start(program, terms.budget_began)) <= last:
        proposed = Figures(Period(program), where=PROPOSED & PUBLISHABLE).total().proposed
        found.append(BudgetUse(starts, terms.budget_ends, now.total, now.paid, now.committed, proposed))
    return found


def has_budget(terms: Terms) -> bool:
    """Whether the program has an amount or a period that sets some payments apart from the rest."""
    return terms.budget is not None or terms.budget_began is not None


def paid_outside(program: Program) -> int:
    """What is not charged to the present budget: imported history, and the payments of earlier periods."""
    return Figures(Period(program), where=PAID & Q(in_budget=False)).total().paid


class AgainstPool(TypedDict):
    pool: Decimal | None
    paid: Decimal
    committed: Decimal
    awards: int
    reporters: int
    proposed: Decimal
    paid_back: Decimal
    paid_outside_budgets: Decimal
    budgets: list[dict[str, Any]]


def paid_against_pool(period: Period) -> AgainstPool:
    """A period's money, as it may be published. `pool` adds up the budgets that cover any of it.

    If none does, `pool` is the present budget, so that it is None only in a program that has no budget.
    """
    figures, currency = Figures(period, where=PUBLISHABLE), period.program.currency
    sums, budgets = figures.total(), budgets_of(period)
    charged = Q(in_budget=True) if any(each.id is None for each in budgets) else Q(pk__in=[])
    for each in budgets:
        if each.id:
            charged |= Q(in_budget=False, paid_on__range=(each.starts, each.ends))
    pool = sum(each.total for each in budgets) if budgets else terms_of(period.program).budget
    amounts = ("total", "paid", "committed", "proposed", "left")
    return {
        "pool": None if pool is None else to_decimal(pool, currency),
        "paid": to_decimal(sums.paid, currency),
        "committed": to_decimal(sums.committed, currency),
        "awards": sums.paid_awards,
        "reporters": figures.awards().filter(KEPT).aggregate(count=Count(PERSON, distinct=True))["count"],
        "proposed": to_decimal(sums.proposed, currency),
        "paid_back": to_decimal(sums.paid_back, currency),
        "paid_outside_budgets": to_decimal(Figures(period, where=PAID & ~charged).total().paid, currency),
        "budgets": [
            vars(each) | {name: to_decimal(getattr(each, name), currency) for name in amounts}
            for each in budgets
        ],
    }


def budget_close(change: Change, *, terms: Terms, was: Terms) -> None:
    """Keep the budget that a later start ends, or give back the days that an earlier one takes.

    Call it before the payments and the ledger follow the new terms.
    """
    program, past = change.program, PastBudget.objects.within(change.program)
    old, new = _start(program, was.budget_began), _start(program, terms.budget_began)
    if not terms.budget_began:
        # With no start, every payment that we made ourselves counts against the present budget.
        ours = Award.objects.within(program).filter(PAID, imported=False)
        new = min(new, ours.aggregate(day=Min("paid_on"))["day"] or new)
    if new <= old or not terms.budget_began:
        past.filter(starts__gte=new).delete()
        past.filter(ends__gte=new).update(ends=new - DAY)
        return
    charged = Award.objects.within(program).filter(PAID, in_budget=True, paid_on__lt=new)
    last_paid = charged.aggregate(day=Max("paid_on"))["day"]
    if not last_paid and (was.budget_ends or new) >= new:
        return  # Nothing shows that a period has ended: its start was only corrected.
    ends = min(max(was.budget_ends or new, last_paid or old), new - DAY)
    # The new period's amount may have been saved first, so take the one that stood on the last day.
    entries = Entry.objects.within(program).filter(action=Action.BUDGET_SET, currency=program.currency)
    stood = entries.filter(created_at__lt=local_start(program, new)).order_by("number").last()
    amount = stood.total if stood else was.budget if was.budget_began else None
    if amount and not past.filter(ends__gte=old).exists():
        PastBudget.objects.create(program=program, starts=old, ends=ends, amount=amount)


def past_budget_set(
    change: Change, *, starts: date, ends: date, amount: int, replace: bool = False
) -> list[str]:
    """Record the budget of an earlier period. With `replace`, in place of one that starts on the same day."""
    program, values = change.program, {"ends": ends, "amount": amount}
    past = PastBudget.objects.within(program)
    period_check(starts, ends, "ends")
    if past.filter(starts=starts, **values).exists():
        return []
    if not amount:
        raise BadInput("A budget is more than zero.", field="amount")
    if ends >= (present := _start(program, terms_of(program).budget_starts)):
        raise BadInput(f"It has to end before the present budget starts, on {present}.", field="ends")
    others = past.exclude(starts=starts) if replace else past
    if other := others.filter(starts__lte=ends, ends__gte=starts).first():
        raise Conflict(f"It overlaps the budget for {other}. Remove that one first.")
    budget, _ = PastBudget.objects.update_or_create(program=program, starts=starts, defaults=values)
    shown = pretty(amount, program.currency)
    change.record(Action.PAST_BUDGET_SET, starts=starts, ends=ends, total=shown)
    return [f"budget for {budget}: {shown}"]


def past_budget_remove(change: Change, *, budget: PastBudget) -> None:
    shown = pretty(budget.amount, change.program.currency)
    change.record(Action.PAST_BUDGET_REMOVED, starts=budget.starts, ends=budget.ends, total=shown)
    budget.delete()
