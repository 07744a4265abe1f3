"""Money figures for other parts of the product, as decimal amounts."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from typing import TypedDict

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from triage.common.amounts import to_decimal
from triage.payouts.blockers import unblocked
from triage.payouts.models import Award
from triage.payouts.rules import terms_of
from triage.programs.days import Period
from triage.programs.models import Program, User

NET = F("amount") - F("recovered")
PERSON = Coalesce("reporter__same_as", "reporter")
PAID = Q(state=Award.State.PAID)
COMMITTED = Q(approved_at__isnull=False) & ~PAID


class AgainstPool(TypedDict):
    pool: Decimal | None
    paid: Decimal
    committed: Decimal
    awards: int
    reporters: int


def paid_between(start: date | None, end: date | None) -> Q:
    """Both days are included."""
    return PAID & Q(paid_on__range=(start or date.min, end or date.max))


def awaiting_approval(finding_ids: Collection[int]) -> set[int]:
    """Those of the findings with an award that someone could approve now."""
    proposed = Award.objects.filter(report__finding__in=finding_ids, state=Award.State.PROPOSED)
    return set(unblocked(proposed).values_list("report__finding", flat=True))


def earnings(user: User, program: Program, reporter_ids: Collection[int]) -> dict[str, Decimal]:
    """`paid`, and `owed`: approved but not paid yet."""
    awards = Award.objects.visible_to(user).within(program).filter(reporter__in=reporter_ids)
    sums = awards.aggregate(paid=Sum(NET, filter=PAID), owed=Sum("amount", filter=COMMITTED))
    return {name: to_decimal(amount or 0, program.currency) for name, amount in sums.items()}


def _paid(period: Period) -> QuerySet[Award]:
    return Award.objects.within(period.program).filter(paid_between(period.start, period.end))


def paid_against_pool(period: Period) -> AgainstPool:
    """What was paid in a period, and approved in it but is unpaid. Embargoed findings are counted."""
    program, paid = period.program, _paid(period).filter(in_budget=True)
    sums = paid.aggregate(paid=Sum(NET), awards=Count("pk"), reporters=Count(PERSON, distinct=True))
    committed = Award.objects.within(program).filter(COMMITTED, **period.lookup("approved_at"))
    budget, currency = terms_of(program).budget, program.currency
    return {
        "pool": None if budget is None else to_decimal(budget, currency),
        "paid": to_decimal(sums["paid"] or 0, currency),
        "committed": to_decimal(committed.aggregate(total=Sum("amount"))["total"] or 0, currency),
        "awards": sums["awards"],
        "reporters": sums["reporters"],
    }


def days_to_payment(period: Period) -> list[int]:
    """Whole days from submission to payment, for each award paid in the period."""
    return [days or 0 for days in _paid(period).values_list("days_to_pay", flat=True)]


def paid_by_finding(program: Program, finding_ids: Collection[int]) -> dict[int, Decimal]:
    paid = _paid(Period(program)).filter(report__finding__in=finding_ids)
    rows = paid.values_list("report__finding").annotate(total=Sum(NET))
    return {finding_id: to_decimal(total, program.currency) for finding_id, total in rows}
