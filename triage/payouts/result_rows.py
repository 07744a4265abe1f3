"""What one row of a result file says, whichever provider wrote it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from babel.numbers import list_currencies

from triage.common.amounts import column_mark, require_currency, split_sign, to_minor
from triage.common.errors import BadInput
from triage.common.tables import Row, column_name, pick

Cells = Mapping[str, str]


class LineOutcome(StrEnum):
    PAID = "paid"
    FAILED = "failed"
    RETURNED = "returned"
    PENDING = "pending"
    """The provider holds the money: it has left us, and may still arrive."""


class Kind(Enum):
    PAYMENT = auto()
    """Money going out, or an attempt at it."""
    REVERSAL = auto()
    """Money coming back from a payment."""
    CREDIT = auto()
    """Money coming in that does not say why."""
    OTHER = auto()
    """A hold, fee, conversion or funding. It may carry a payment's reference, but is not its result."""


# Providers do not publish all their result columns, so each is known by several names, likeliest first.
REFERENCE = (
    "sender_item_id", "payout_item_sender_item_id", "reference", "reference_id", "payment_reference",
    "reference_number", "unique_identifier", "unique_id", "customer_id", "custom_number", "our_reference",
    "award", "award_id",
)  # fmt: skip
INVOICE = ("invoice_number", "invoice_id", "item_id")
NOTES = ("note", "subject", "item_title", "description")
STATUS = ("transaction_status", "status", "state", "result", "payment_status", "item_status")
TYPE = ("type", "transaction_type")
DIRECTION = ("direction", "balance_impact", "debit_or_credit", "debit_credit", *TYPE)
CURRENCY = ("currency", "currency_code", "payout_item_amount_currency")
# Each with the columns that give its currency. A conversion has two sides, and the one in ours counts.
AMOUNTS = (
    (
        ("amount", "payout_amount", "payout_item_amount", "payout_item_amount_value", "amount_paid"),
        (*CURRENCY, "target_currency"),
    ),
    (("target_amount_after_fees", "target_amount"), ("target_currency", *CURRENCY)),
    (("gross", "gross_amount", "value"), (*CURRENCY, "target_currency")),
    (("exchange_to_amount",), ("exchange_to",)),
    (("source_amount_after_fees",), ("source_currency",)),
)
FEES = (
    (
        ("fee", "fees", "payout_item_fee", "payout_item_fee_value", "total_fees", "fee_amount"),
        ("fee_currency", "payout_item_fee_currency", "source_fee_currency", *CURRENCY, "source_currency"),
    ),
    (("source_fee_amount",), ("source_fee_currency", "fee_currency", "source_currency")),
    (("target_fee_amount",), ("target_fee_currency", "target_currency")),
)
AMOUNT, FEE = (tuple(name for names, _ in sides for name in names) for sides in (AMOUNTS, FEES))
WISE_STATEMENT = "transfer_wise_id"
TRANSACTION = ("transaction_id", "transfer_id", WISE_STATEMENT, "payout_item_id", "payment_id", "id")
RELATED = ("reference_txn_id", "reference_transaction_id")
EMAIL = (
    "recipient_email", "email", "e_mail", "recipient", "receiver", "payout_item_receiver", "to_email_address",
    "email_address",
)  # fmt: skip

_WORDS = {
    LineOutcome.PAID: "paid success successful succeeded completed complete claimed cleared "
    "outgoing_payment_sent",
    LineOutcome.FAILED: "failed failure denied blocked rejected declined cancelled canceled error",
    LineOutcome.RETURNED: "returned refunded reversed funds_refunded bounced_back charged_back",
    LineOutcome.PENDING: "pending onhold on_hold held unclaimed processing sent new in_progress "
    "funds_converted incoming_payment_waiting waiting_for_recipient",
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}

_IN, _OUT = {"in", "credit", "cr"}, {"out", "debit", "dr"}
# Words of PayPal's Type. "Reversal of General Account Hold" is a hold, so these come before the next.
_OTHER = {"hold", "release", "authorization", "authorisation", "conversion", "fee", "fees"}
_REVERSAL = {"reversal", "reversed", "refund", "refunded", "return", "returned", "chargeback"}
_FUNDING = {"deposit", "withdrawal", "funding"}
_PAYOUT = {"mass", "masspay", "payout", "payouts"}

_EXPORTED = re.compile(r"(?<![A-Z0-9])B-?\d{1,18}[- ]?A-?\d{1,18}(?![A-Z0-9])", re.IGNORECASE)
_AWARD = re.compile(r"^A\d{1,18}$|\bA-\d{1,18}\b", re.IGNORECASE)
_WISE_CHARGE = re.compile(r"(?:Transfer)?Wise Charges for", re.IGNORECASE)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_CURRENCIES = frozenset(list_currencies())
_SYMBOLS = {"€": "EUR", "£": "GBP"}


@dataclass(frozen=True)
class ResultRow:
    place: str
    kind: Kind = Kind.PAYMENT
    reference: str = ""
    email: str = ""
    outcome: LineOutcome | None = None
    status: str = ""
    type: str = ""
    amount: int = 0
    fee: int | None = None
    fee_currency: str = ""
    transaction: str = ""
    related: str = ""
    """The transaction that caused this one. A refund at Wise has the id of its transfer."""
    problem: str = ""
    unreadable: bool = False
    """Nothing is known of it, not even whether it is about a payment of ours."""

    @property
    def is_payout(self) -> bool:
        return not _PAYOUT.isdisjoint(self.type.split("_"))


def is_header(names: set[str]) -> bool:
    names = {_bare(name) for name in names}
    needed = (REFERENCE + INVOICE + EMAIL, (*STATUS, WISE_STATEMENT), AMOUNT)
    return all(names.intersection(group) for group in needed)


def _bare(name: str) -> str:
    """`Amount (USD)` is the amount, and `TRANSFERWISE ID` is `TransferWise ID`."""
    if name == "transferwise_id":
        return WISE_STATEMENT
    found = re.fullmatch(r"(amount|gross|fees?)_([a-z]{3})", name)
    return found[1] if found and found[2].upper() in _CURRENCIES else name


class Layout:
    """What only the whole of a file tells about its rows."""

    def __init__(self, rows: Sequence[Row], currency: str) -> None:
        self.currency = currency
        self.fee_currency = ""
        headings = {name: _bare(name) for name in {name for row in rows for name in row.cells}}
        for name, bare in sorted(headings.items()):
            if name != bare and bare in FEE:
                self.fee_currency = name[-3:].upper()
            elif name != bare and bare in AMOUNT:
                require_currency(name[-3:].upper(), currency)
        named = (Row(row.place, {headings[a]: b for a, b in row.cells.items()}, row.problem) for row in rows)
        self.rows = [row for row in named if not _is_total(row.cells)]
        table, columns = [row.cells for row in self.rows], set(headings.values())

        # A list of positive payments may write its refunds with a minus, which is no sign of a statement.
        self.signed = any(_is_negative(cells) and not _type(cells) & _REVERSAL for cells in table)
        self.is_statement = (
            self.signed
            or any(map(_direction, table))
            or not columns.isdisjoint({"balance_impact", WISE_STATEMENT, *RELATED})
            or columns >= {"type", "gross", "net"}
        )
        """It shows an account's money going both ways, rather than one result for each payment."""
        self.fees_apart = any(map(_is_wise_charge, table))
        amounts, fees = ([pick(cells, *names) for cells in table] for names in (AMOUNT, FEE))
        self.amount_mark = column_mark(amounts) or column_mark(fees)
        self.fee_mark = column_mark(fees) or self.amount_mark

    def read(self, row: Row) -> ResultRow:
        if row.problem:
            return ResultRow(row.place, problem=f"The line cannot be read: {row.problem}.", unreadable=True)
        cells = row.cells
        # Wise's statement has no status: it lists only money that has moved.
        status = pick(cells, *STATUS) or ("completed" if WISE_STATEMENT in cells else "")
        outcome = OUTCOMES.get(column_name(status))
        kind = self._kind(cells, outcome)
        amount, fee, fee_currency, problem = 0, None, "", ""
        try:
            self._check(cells, kind, status, outcome)
            fee, fee_currency = self._fee(cells)
            amount = self._amount(cells, fee, fee_currency)
        except BadInput as error:
            problem = str(error)
        return ResultRow(
            place=row.place,
            kind=kind,
            reference=self._reference(cells, kind),
            email=pick(cells, *EMAIL).casefold(),
            outcome=outcome,
            status=column_name(status),
            type=column_name(pick(cells, *TYPE)),
            amount=amount,
            fee=fee,
            fee_currency=fee_currency,
            transaction=_transaction(cells),
            related=_id(pick(cells, *RELATED, *([WISE_STATEMENT] if kind is Kind.REVERSAL else []))),
            problem=problem,
        )

    def _is_incoming(self, cells: Cells) -> bool:
        if direction := _direction(cells):
            return direction in _IN
        return self.is_statement and not _is_negative(cells)

    def _kind(self, cells: Cells, outcome: LineOutcome | None) -> Kind:
        words = _type(cells)
        if words & _OTHER or _is_wise_charge(cells) or column_name(cells.get("direction", "")) == "neutral":
            return Kind.OTHER
        if not self._is_incoming(cells):
            return Kind.REVERSAL if words & _REVERSAL and not self.is_statement else Kind.PAYMENT
        # PayPal copies a payment's reference and id to the deposit that funds it.
        if words & _FUNDING and (pick(cells, *RELATED) or not self._reference(cells, Kind.CREDIT)):
            return Kind.OTHER
        # Wise books a refund as the transfer again, with a plus.
        undone = WISE_STATEMENT in cells and cells.get("description", "").casefold().startswith("sent money")
        if words & _REVERSAL or undone:
            return Kind.REVERSAL
        # A customer's payment that we refunded has this status too, but not our reference.
        ours = self._reference(cells, Kind.CREDIT)
        return Kind.REVERSAL if ours and outcome is LineOutcome.RETURNED else Kind.CREDIT

    def _check(self, cells: Cells, kind: Kind, status: str, outcome: LineOutcome | None) -> None:
        if outcome is None:
            said = f"The status “{status[:40]}” is not known." if status else "It has no status."
            raise BadInput(f"{said} Write paid, failed, returned or pending.")
        direction, negative = _direction(cells), _is_negative(cells)
        if (direction in _IN and negative) or (direction in _OUT and self.signed and not negative):
            raise BadInput(f"It is marked “{direction}”, but the sign of its amount says the opposite.")
        if kind is Kind.PAYMENT and _type(cells) & _REVERSAL and outcome is LineOutcome.PAID:
            raise BadInput("It is a reversal, but its money goes out. Check the payment with the provider.")
        memo = column_name(cells.get("balance_impact", "")) == "memo"
        if memo and outcome is LineOutcome.PAID:
            raise BadInput("It is only a memo: it did not move the balance. Check it with the provider.")

    def _reference(self, cells: Cells, kind: Kind) -> str:
        """In a statement, only one that has the form of ours."""
        given = [cells[name].lstrip("'") for name in REFERENCE if cells.get(name)]
        ours = [text for text in given if _EXPORTED.search(text) or _AWARD.search(text)]
        if ours or (given and not self.is_statement):
            return (ours or given)[0]
        # The note on money that comes in is the sender's, who could name any payment in it.
        others = INVOICE + NOTES if kind is Kind.PAYMENT else INVOICE
        found = _EXPORTED.search(" | ".join(cells.get(name, "") for name in others))
        return found[0] if found else ""

    def _amount(self, cells: Cells, fee: int | None, fee_currency: str) -> int:
        sides = [
            (pick(cells, *names), pick(cells, *units)) for names, units in AMOUNTS if pick(cells, *names)
        ]
        ours = [side for side in sides if side[1].upper() == self.currency]
        text, unit = (ours or sides or [("", "")])[0]
        require_currency(unit, self.currency)
        amount = to_minor(split_sign(text)[1], self.currency, mark=self.amount_mark)
        # Unless Wise's statement gives fees rows of their own, its amounts include them.
        included = WISE_STATEMENT in cells and not self.fees_apart and fee_currency == self.currency
        if fee and included and unit == pick(cells, *CURRENCY):
            return max(amount - fee, 0)
        return amount

    def _fee(self, cells: Cells) -> tuple[int | None, str]:
        """Statements write a fee as money going out, with a minus."""
        fees: dict[str, int] = {}
        for names, units in FEES:
            text = split_sign(pick(cells, *names))[1]
            if text.casefold() in {"", "n/a", "-", "–"}:
                continue
            unit = _currency_in(text) or self.fee_currency or pick(cells, *units) or self.currency
            unit = unit.rstrip(".").upper()
            if unit not in _CURRENCIES:
                raise BadInput(f"Its fee is in “{unit[:20]}”, which is not a currency's code.")
            try:
                fees[unit] = fees.get(unit, 0) + to_minor(text, unit, mark=self.fee_mark)
            except BadInput as error:
                raise BadInput(f"Its fee: {error}") from None
        unit = next((unit for unit in fees if fees[unit]), next(iter(fees), ""))
        return fees.get(unit), unit


def _is_total(cells: Cells) -> bool:
    if pick(cells, *STATUS) or _EXPORTED.search(pick(cells, *REFERENCE)):
        return False
    return any(column_name(cell) in {"total", "totals", "sum", "grand_total"} for cell in cells.values())


def _currency_in(text: str) -> str:
    named = (_SYMBOLS.get(word, word) for word in re.findall(r"[A-Z]+|[€£]", text.upper()))
    return next((code for code in named if code in _CURRENCIES), "")


def _is_negative(cells: Cells) -> bool:
    return split_sign(pick(cells, *AMOUNT))[0]


def _is_wise_charge(cells: Cells) -> bool:
    charge = cells.get(WISE_STATEMENT, "").startswith("FEE-") or _WISE_CHARGE.match(
        cells.get("description", "")
    )
    return bool(charge)


def _type(cells: Cells) -> set[str]:
    return set(column_name(pick(cells, *TYPE)).split("_"))


def _direction(cells: Cells) -> str:
    said = (cells.get(name, "").casefold() for name in DIRECTION)
    return next((word for word in said if word in _IN or word in _OUT), "")


def _transaction(cells: Cells) -> str:
    # An unclaimed PayPal item may have no transaction yet. Its item id would look like a second one later.
    names = [name for name in TRANSACTION if name != "payout_item_id" or "transaction_id" not in cells]
    return _id(pick(cells, *names))


def _id(text: str) -> str:
    """A spreadsheet rounds a long number to 1.23E+17, which no longer tells transactions apart."""
    return "" if _ROUNDED.fullmatch(text) else text.lstrip("'")
