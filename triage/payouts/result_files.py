"""Reading a provider's result file into lines."""

import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import IO, Literal

from triage.common.amounts import column_mark, require_currency, to_minor
from triage.common.errors import BadInput
from triage.common.inputs import opened
from triage.common.tables import NoHeader, Row, column_name, pick, read_table

MOST_LINES = 50_000


class LineOutcome(StrEnum):
    PAID = "paid"
    FAILED = "failed"
    RETURNED = "returned"
    PENDING = "pending"
    """The provider holds the money: it has left us, and may still arrive."""


PENDING = LineOutcome.PENDING

# Providers do not publish their result columns, so each is known by several names, likeliest first.
REFERENCE = (
    "sender_item_id", "reference", "reference_id", "payment_reference", "reference_number",
    "unique_identifier", "customer_id", "custom_number", "our_reference", "award", "award_id",
)  # fmt: skip
STATUS = ("transaction_status", "status", "state", "result", "payment_status", "item_status")
AMOUNT = (
    "amount", "payout_amount", "payout_item_amount", "amount_paid", "target_amount_after_fees",
    "target_amount", "gross", "value",
)  # fmt: skip
CURRENCY = ("currency", "currency_code", "target_currency")
FEE = ("fee", "fees", "payout_item_fee", "source_fee_amount", "total_fees", "fee_amount")
FEE_CURRENCY = ("fee_currency", "source_fee_currency")
TRANSACTION = ("transaction_id", "transfer_id", "transfer_wise_id", "payout_item_id", "payment_id", "id")
EMAIL = ("recipient_email", "email", "e_mail", "recipient", "receiver", "to_email_address", "email_address")

_WORDS = {
    LineOutcome.PAID: "paid success successful succeeded completed complete claimed outgoing_payment_sent",
    LineOutcome.FAILED: "failed failure denied blocked rejected declined cancelled canceled error",
    LineOutcome.RETURNED: "returned refunded reversed funds_refunded bounced_back charged_back",
    PENDING: "pending onhold on_hold held unclaimed processing sent new in_progress funds_converted "
    "incoming_payment_waiting waiting_for_recipient",
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Line:
    place: str
    reference: str = ""
    email: str = ""
    outcome: LineOutcome | Literal[""] = ""
    """Empty if the line has a problem."""
    status: str = ""
    amount: int = 0
    """In minor units of the program's currency, and never negative, whichever way the money went."""
    fee: int | None = None
    """In minor units of `fee_currency`."""
    transaction: str = ""
    """The provider's id for the payment. A reversal has that of the payment which it reverses."""
    problem: str = ""
    fee_currency: str = ""
    """Set whenever there is a fee."""


def _is_header(names: set[str]) -> bool:
    names = {_bare(name) for name in names}
    return all(names.intersection(group) for group in (REFERENCE + EMAIL, STATUS, AMOUNT))


def _bare(name: str) -> str:
    """`Amount (USD)` is the amount."""
    return re.sub(r"^(amount|fees?)_[a-z]{3}$", r"\1", name)


def read_result(source: bytes | IO[bytes], currency: str) -> list[Line]:
    with opened(source) as file:
        try:
            rows = list(islice(read_table(file, _is_header), MOST_LINES + 1))
        except NoHeader:
            raise BadInput(
                "A result file needs a header with a reference (or e-mail), a status and an amount."
            ) from None
        if file.damage:
            raise BadInput(f"The file cannot be used: {file.damage}.")
    if len(rows) > MOST_LINES:
        raise BadInput(f"The file has over {MOST_LINES:,} lines. Split it.")
    if not rows:
        raise BadInput("The file has a header, but no lines under it.")
    for name in rows[0].cells:
        if name != _bare(name):
            require_currency(name[-3:].upper(), currency)
    rows = [
        Row(row.place, {_bare(name): cell for name, cell in row.cells.items()}, row.problem) for row in rows
    ]
    rows = [row for row in rows if not _is_total(row)]
    amount_mark, fee_mark = (column_mark(pick(row.cells, *names) for row in rows) for names in (AMOUNT, FEE))
    return [_line(row, currency, amount_mark, fee_mark) for row in rows]


def _is_total(row: Row) -> bool:
    words = {column_name(cell) for cell in row.cells.values()}
    return not pick(row.cells, *STATUS) and bool(words & {"total", "totals", "sum", "grand_total"})


def _line(row: Row, currency: str, amount_mark: str | None, fee_mark: str | None) -> Line:
    cells = row.cells
    reference, status = pick(cells, *REFERENCE).lstrip("'"), pick(cells, *STATUS)
    if row.problem:
        return Line(row.place, problem=f"The line cannot be read: {row.problem}.")
    outcome = OUTCOMES.get(column_name(status))
    if outcome is None:
        said = f"The status “{status[:40]}” is not known." if status else "It has no status."
        return Line(row.place, reference, problem=f"{said} Write paid, failed, returned or pending.")
    try:
        require_currency(pick(cells, *CURRENCY), currency)
        amount = to_minor(pick(cells, *AMOUNT), currency, mark=amount_mark)
        fee = _fee(cells, currency, fee_mark)
    except BadInput as error:
        return Line(row.place, reference, problem=str(error))
    email, transaction = pick(cells, *EMAIL).casefold(), pick(cells, *TRANSACTION).lstrip("'")
    fee_currency = "" if fee is None else currency
    return Line(
        row.place, reference, email, outcome, column_name(status), amount, fee, transaction, "", fee_currency
    )


def _fee(cells: dict[str, str], currency: str, mark: str | None) -> int | None:
    """Statements write a fee as money going out, with a minus."""
    text = pick(cells, *FEE).lstrip("'").lstrip("-−")
    if not text or text.casefold() in {"n/a", "–"}:
        return None
    try:
        require_currency(pick(cells, *FEE_CURRENCY), currency)
        return to_minor(text, currency, mark=mark)
    except BadInput as error:
        raise BadInput(f"Its fee: {error}") from None
