"""Reading a provider's result file into lines, in the order in which to apply them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Literal

from triage.common.amounts import pretty
from triage.common.errors import BadInput
from triage.common.inputs import opened
from triage.common.tables import NoHeader, Row, read_table
from triage.payouts.result_rows import Kind, Layout, LineOutcome, ResultRow, is_header

MOST_LINES = 50_000
PENDING = LineOutcome.PENDING

_UNEXPLAINED = (
    "Its money comes in, and nothing says that it reverses the payment. If the money came back, mark the "
    "award returned. If this is the payment itself, write all payments with the same sign."
)


@dataclass(frozen=True)
class Line:
    place: str
    reference: str = ""
    email: str = ""
    outcome: LineOutcome | Literal[""] = ""
    """Empty if the line has a problem."""
    status: str = ""
    """The provider's word. A line with a problem has it too, if it gave one."""
    amount: int = 0
    """In minor units of the program's currency, and never negative, whichever way the money went."""
    fee: int | None = None
    """In minor units of `fee_currency`."""
    transaction: str = ""
    """The provider's id for the payment. A reversal has that of the payment which it reverses."""
    problem: str = ""
    fee_currency: str = ""
    """Set whenever there is a fee."""


def read_result(source: bytes | IO[bytes], currency: str) -> list[Line]:
    """A statement's rows about other business are left out."""
    layout = Layout(_table(source), currency)
    rows = [layout.read(row) for row in layout.rows]
    lines = _Reader(rows, layout).lines()
    if rows and not lines:
        raise BadInput(
            "No line of this statement is the result of a payment of ours. Check its dates, and that it "
            "lists each payment with its reference (at PayPal, Custom Number) or its recipient's e-mail."
        )
    return lines


def _table(source: bytes | IO[bytes]) -> list[Row]:
    with opened(source) as file:
        try:
            rows = list(islice(read_table(file, is_header), MOST_LINES + 1))
        except NoHeader:
            raise BadInput(
                "A result file needs a header with a reference (or e-mail), a status and an amount, "
                "named in English."
            ) from None
        if file.damage:
            raise BadInput(f"The file cannot be used: {file.damage}.")
    if len(rows) > MOST_LINES:
        raise BadInput(f"The file has over {MOST_LINES:,} lines. Split it.")
    if not rows:
        raise BadInput("The file has a header, but no lines under it.")
    return rows


class _Reader:
    """Joins each reversal to its payment. A false return would be paid again, so a doubt is a problem."""

    def __init__(self, rows: list[ResultRow], layout: Layout) -> None:
        self.rows, self.layout = rows, layout
        self.has_references = any(row.reference for row in rows)
        self.payments = {
            n: row for n, row in enumerate(rows) if row.kind is Kind.PAYMENT and self._is_ours(row)
        }
        self.transactions = {row.transaction for row in rows if row.kind is not Kind.REVERSAL} - {""}
        self.by_transaction: dict[str, list[int]] = defaultdict(list)
        self.by_reference: dict[str, list[int]] = defaultdict(list)
        for number, row in self.payments.items():
            if row.transaction:
                self.by_transaction[row.transaction].append(number)
            if row.reference and row.outcome is not LineOutcome.FAILED:
                self.by_reference[row.reference].append(number)

    def _is_ours(self, row: ResultRow) -> bool:
        if row.reference or row.unreadable or not self.layout.is_statement:
            return True
        return bool(row.email) and (row.is_payout or not self.has_references)

    def lines(self) -> list[Line]:
        lines = {number: self._payment(row) for number, row in self.payments.items()}
        order = {number: (number, 1, number, 0) for number in range(len(self.rows))}
        for number, row in enumerate(self.rows):
            found = self._payments_of(row)
            payments = [self.rows[each] for each in found[:2]]
            if row.kind is Kind.PAYMENT or self._is_aside(row, payments):
                continue
            lines[number] = line = self._reversal(row, payments)
            if line.outcome:
                # A payment and then its reversal go before the award's other attempts, which still stand.
                paid = found[0] if found else number
                first = self.by_reference.get(line.reference, [paid])[0]
                order[paid], order[number] = (first, 0, paid, 0), (first, 0, paid, 1)
        return [lines[number] for number in sorted(lines, key=order.__getitem__)]

    def _payment(self, row: ResultRow) -> Line:
        if row.problem or row.outcome is None:
            return Line(row.place, row.reference, row.email, status=row.status, problem=row.problem)
        line = Line(
            row.place, row.reference, row.email, row.outcome, row.status, row.amount, None, row.transaction
        )
        # A statement shows the fee that a cancelled transfer would have cost.
        if self.layout.is_statement and row.outcome is LineOutcome.FAILED:
            return line
        return replace(line, fee=row.fee, fee_currency=row.fee_currency)

    def _payments_of(self, row: ResultRow) -> list[int]:
        """The payments in this file that it may be about."""
        if found := self.by_transaction.get(row.related) or self.by_transaction.get(row.transaction):
            return found
        earlier = row.related and row.related not in self.transactions
        return [] if earlier else self.by_reference.get(row.reference, [])

    def _is_aside(self, row: ResultRow, payments: list[ResultRow]) -> bool:
        """Whether a row that is not a payment tells nothing about one of ours."""
        if not self.layout.is_statement:
            return False
        if row.kind is Kind.OTHER or row.outcome is LineOutcome.FAILED:
            return True
        if payments or row.reference:
            return False
        if row.kind is Kind.CREDIT:
            return bool(row.type) or not row.email
        # Its payment may be in an earlier download, unless it is in this one and is not ours.
        return row.related in self.transactions or not (row.related or row.email)

    def _reversal(self, row: ResultRow, payments: list[ResultRow]) -> Line:
        paid = payments[0] if payments else replace(row, transaction=row.related)
        if problem := self._doubt(row, payments):
            return Line(row.place, paid.reference, status=row.status, problem=problem)
        said = row.status if row.outcome is LineOutcome.RETURNED else row.type
        # One person is often paid one amount twice, so an address cannot tell which payment came back.
        email = "" if self.layout.is_statement and not payments else paid.email
        outcome = LineOutcome.RETURNED
        return Line(
            row.place, paid.reference, email, outcome, said or outcome, paid.amount, None, paid.transaction
        )

    def _doubt(self, row: ResultRow, payments: list[ResultRow]) -> str:
        if row.problem:
            return row.problem
        if row.kind is Kind.OTHER:
            return "By its type it is a hold, a fee or a conversion, which is not the result of a payment."
        if row.kind is Kind.CREDIT and row.transaction not in self.by_transaction:
            return _UNEXPLAINED
        if row.outcome in {PENDING, LineOutcome.FAILED}:
            return "It is a reversal that has not been completed, so the payment still stands."
        if len(payments) > 1:
            return "It reverses one of several payments in this file, and does not say which."
        if payments:
            return self._amount_doubt(row, payments[0])
        if self.layout.is_statement and not (row.reference or row.related):
            return "It reverses a payment, but gives neither its reference nor its transaction."
        return ""

    def _amount_doubt(self, row: ResultRow, payment: ResultRow) -> str:
        if payment.problem:
            return f"It reverses the payment of {payment.place}, which cannot be used."
        currency = self.layout.currency
        fee = payment.fee if payment.fee and payment.fee_currency == currency else 0
        if row.amount in {payment.amount, payment.amount + fee}:
            return ""
        back, paid = pretty(row.amount, currency), pretty(payment.amount, currency)
        return f"{back} came back of the {paid} that was paid. Only a whole payment can be returned."
