"""What each payee was paid in a calendar year, for tax returns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from django.db.models import Max, Min, Q

from triage.common.amounts import to_decimal
from triage.common.errors import under
from triage.findings.models import Reporter
from triage.payouts.figures import KEPT, KEYS, PAID, Figures
from triage.payouts.models import Award, Payee
from triage.programs.days import Period, year_check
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


def year_of(user: User, program: Program, year: int) -> Figures:
    with under("year"):
        year_check(year)
    return Figures(Period(program, date(year, 1, 1), date(year, 12, 31)), user, where=PAID)


def yearly_totals(user: User, program: Program, year: int) -> tuple[list[Earned], int]:
    """Largest first, and the sum that an embargo keeps `user` from attributing. Only finance gets payees.

    A row is a payee, or else a person. What was paid to an identity with no payee joins its person's payee,
    if there is just one. A person with several rows is named in each by the identities that were paid.
    """
    figures = year_of(user, program, year)
    paid, groups = figures.awards(), figures.about(KEPT).by("person", "reporter", "payee", "channel")
    payees = Payee.objects.visible_to(user).filter(pk__in=paid.values(payee=KEYS["payee"]))
    known = {payee.pk: payee for payee in payees}
    payees_of: dict[int | None, set[Payee]] = defaultdict(set)
    for person, _, payee_id, _ in groups:
        if payee_id in known:
            payees_of[person].add(known[payee_id])
    reporters = Q(pk__in=paid.values("reporter")) | Q(pk__in=paid.values("reporter__same_as"))
    handles = dict(Reporter.objects.filter(reporters).values_list("pk", "handle"))
    rows: dict[Payee | int | None, Earned] = {}
    for (person, reporter, payee_id, channel), sums in groups.items():
        theirs = payees_of[person]
        payee = next(iter(theirs)) if len(theirs) == 1 else known.get(payee_id)
        row = rows.setdefault(payee or person, Earned(payee))
        if named := reporter if len(theirs) > 1 else person:
            row.people[named] = handles[named]
        row.awards += sums.paid_awards
        row.by_us += 0 if channel else sums.paid
        row.by_platforms += sums.paid if channel else 0
    return sorted(rows.values(), key=lambda row: (-row.total, sorted(row.people))), figures.sealed().paid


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
