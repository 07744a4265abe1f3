"""The payment files. They carry references and payees, and nothing of any finding."""

from collections.abc import Callable, Sequence
from typing import Protocol

from triage.common.amounts import plain
from triage.common.errors import Conflict
from triage.common.spreadsheets import csv_text
from triage.payouts.models import Batch, Payee, Terms

Provider = Batch.Provider

MOST_ITEMS: dict[str, int] = {Provider.PAYPAL: 5000, Provider.WISE: 1000, Provider.WISE_IBAN: 1000}
NEEDS: dict[str, tuple[str, ...]] = {
    Provider.PAYPAL: ("email",),
    Provider.WISE: ("name", "email"),
    Provider.WISE_IBAN: ("name", "iban"),
}
_DETAILS = {"name": "name", "email": "e-mail address", "iban": "IBAN"}
PAYPAL_LARGEST_USD = 20_000_00


class Payable(Protocol):
    """What a line of a payment file is made from."""

    @property
    def reference(self) -> str: ...

    @property
    def amount(self) -> int: ...

    @property
    def payee(self) -> Payee | None: ...


WISE_VALUES: dict[str, Callable[[Payable, Payee, str], str]] = {
    "name": lambda item, payee, currency: payee.name,
    "recipientEmail": lambda item, payee, currency: payee.email,
    "paymentReference": lambda item, payee, currency: item.reference,
    "referenceNumber": lambda item, payee, currency: item.reference,
    "receiverType": lambda item, payee, currency: "INSTITUTION" if payee.is_company else "PERSON",
    # Not a currency code: "target" means that the recipient gets the exact amount.
    "amountCurrency": lambda item, payee, currency: "target",
    "amount": lambda item, payee, currency: plain(item.amount, currency),
    "sourceCurrency": lambda item, payee, currency: currency,
    "targetCurrency": lambda item, payee, currency: currency,
    "IBAN": lambda item, payee, currency: payee.iban,
    "type": lambda item, payee, currency: "EMAIL",
}
_WISE_HEADERS: dict[str, list[str]] = {
    Provider.WISE: [name for name in WISE_VALUES if name not in {"referenceNumber", "IBAN", "type"}],
    Provider.WISE_IBAN: [name for name in WISE_VALUES if name != "type"],
}
# A header needs one name from each group: whom to pay, how much, and what to match the result by.
_WISE_SHARED = (("amount",), ("targetCurrency", "sourceCurrency"), ("paymentReference", "referenceNumber"))
_WISE_NEEDED: dict[str, tuple[tuple[str, ...], ...]] = {
    Provider.WISE: (("recipientEmail",), *_WISE_SHARED),
    Provider.WISE_IBAN: (("name",), ("IBAN",), *_WISE_SHARED),
}
_PLAIN_HEADER = ("reference", "name", "email", "iban", "country", "amount", "currency")
_RESULT_HEADER = ("status", "transaction_id", "fee")


def largest_item(provider: str, terms: Terms) -> int | None:
    if provider != Provider.PAYPAL:
        return None
    return terms.paypal_item_limit or (PAYPAL_LARGEST_USD if terms.currency == "USD" else None)


def _wise_header(provider: str, columns: Sequence[str]) -> Sequence[str]:
    """The program's own `columns` are one template's: that for bank accounts if they hold an IBAN.

    The other template keeps its usual header.
    """
    if not columns or provider != (Provider.WISE_IBAN if "IBAN" in columns else Provider.WISE):
        return _WISE_HEADERS[provider]
    if missing := [names[0] for names in _WISE_NEEDED[provider] if not set(names) & set(columns)]:
        raise Conflict(
            f"The Wise header in the payout settings lacks {', '.join(missing)}, which a payment needs. "
            "A lead can complete it, or clear it to get the usual one."
        )
    return columns


def payment_file(provider: str, terms: Terms, items: Sequence[Payable]) -> str:
    """Raises Conflict rather than leave out anything that the provider needs."""
    currency = terms.currency
    lines = [(item, item.payee or Payee(), plain(item.amount, currency)) for item in items]
    for item, payee, _ in lines:
        if missing := [name for name in NEEDS.get(provider, ()) if not getattr(payee, name)]:
            raise Conflict(f"{item.reference} cannot be exported: its payee has no {_DETAILS[missing[0]]}.")
    if provider == Provider.PAYPAL:
        mark = "," if terms.decimal_comma else "."
        note = f"Bug bounty: {terms.program.name}"
        return csv_text(
            (payee.email, amount.replace(".", mark), currency, item.reference, note, "PAYPAL")
            for item, payee, amount in lines
        )
    if provider == Provider.PLAIN:
        # The empty columns are there to be filled in, which makes the file its own result.
        rows = [
            (item.reference, payee.name, payee.email, payee.iban, payee.country, amount, currency, "", "", "")
            for item, payee, amount in lines
        ]
        return csv_text([_PLAIN_HEADER + _RESULT_HEADER, *rows])
    header = _wise_header(provider, terms.wise_columns)
    return csv_text(
        [header, *([WISE_VALUES[name](item, payee, currency) for name in header] for item, payee, _ in lines)]
    )
