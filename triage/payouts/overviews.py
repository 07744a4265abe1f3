"""Payees, batches and rounds as one person may see them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from triage.common.amounts import to_decimal
from triage.findings.models import Reporter
from triage.payouts.figures import PERSON
from triage.payouts.models import Award, Batch, BatchItem, Payee, Round
from triage.payouts.rounds import uncancelled
from triage.programs.models import Program, User


def reporters_to_pay(user: User, program: Program) -> QuerySet[Reporter]:
    """Those with an award that `user` can see, annotated with `payee_id` and what is `owed` to them."""
    awards = Award.objects.visible_to(user).within(program).exclude(state=Award.State.CANCELLED)
    committed = Q(awards__approved_at__isnull=False) & ~Q(awards__state=Award.State.PAID)
    return Reporter.objects.filter(awards__in=awards).annotate(
        payee_id=Coalesce("payee_link__payee", "same_as__payee_link__payee"),
        owed=Sum("awards__amount", filter=committed, default=0),
    )


def with_payees(user: User, reporters: list[Any]) -> list[Any]:
    """Give each of `reporters_to_pay` its `payee`, or None."""
    payees = Payee.objects.visible_to(user).in_bulk({reporter.payee_id for reporter in reporters} - {None})
    for reporter in reporters:
        reporter.payee = payees.get(reporter.payee_id)
    return reporters


def batches_summed(user: User, program: Program) -> QuerySet[Batch]:
    live = ~Q(items__state=BatchItem.State.DROPPED)
    return (
        Batch.objects.visible_to(user)
        .within(program)
        .annotate(
            payments=Count("items", filter=live),
            unanswered=Count("items", filter=Q(items__state=BatchItem.State.SENT)),
            total=Sum("items__amount", filter=live, default=0),
            fees=Sum("items__fee", default=0),
        )
    )


class StatementLine(NamedTuple):
    report_id: int
    finding_id: int
    title: str
    amount: int
    explanation: str


@dataclass
class Statement:
    """What one person earns in a round: provisional until it is settled."""

    reporter_id: int
    handle: str
    lines: list[StatementLine] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(line.amount for line in self.lines)


def statements_of(user: User, round_: Round) -> list[Statement]:
    """Largest first."""
    rows: QuerySet[Any] = uncancelled(round_.shares.visible_to(user))
    if not round_.settled_at:
        rows = round_.awards.visible_to(user).exclude(state=Award.State.CANCELLED).exclude(reporter=None)
    name = Coalesce("reporter__same_as__handle", "reporter__handle")
    lines = rows.order_by("report").values_list(
        PERSON, name, "report", "report__finding", "report__title", "amount", "explanation"
    )
    statements: dict[int, Statement] = {}
    for person, handle, *line in lines:
        statements.setdefault(person, Statement(person, handle)).lines.append(StatementLine(*line))
    return sorted(statements.values(), key=lambda statement: (-statement.total, statement.handle))


def statement_cells(statements: list[Statement], currency: str) -> Iterator[tuple[object, ...]]:
    """For CSV, with its header."""
    yield ("reporter", "report", "title", "amount", "currency", "explanation")
    for statement in statements:
        for line in statement.lines:
            amount = to_decimal(line.amount, currency)
            yield (
                statement.handle,
                f"R-{line.report_id}",
                line.title,
                amount,
                currency,
                line.explanation,
            )
