"""What each payee was paid in a calendar year, for tax reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from django.db.models import Count, Max, Min, Sum

from triage.common.amounts import to_decimal
from triage.common.errors import under
from triage.findings.models import Reporter
from triage.payouts.blockers import PAYEE
from triage.payouts.figures import NET, PAID, PERSON, paid_between
from triage.payouts.models import Award, Payee
from triage.programs.days import year_check
from triage.programs.models import Program, User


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
