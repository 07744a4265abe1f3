"""The payment files. They carry references and payees, and nothing of any finding."""

from collections.abc import Callable, Sequence

from triage.common.amounts import plain
from triage.common.spreadsheets import csv_text
from triage.payouts.models import Batch, BatchItem, Payee, Terms

Provider = Batch.Provider

MOST_ITEMS: dict[str, int] = {Provider.PAYPAL: 5000, Provider.WISE: 1000, Provider.WISE_IBAN: 1000}
NEEDS: dict[str, tuple[str, ...]] = {
    Provider.PAYPAL: ("email",),
    Provider.WISE: ("name", "email"),
    Provider.WISE_IBAN: ("name", "iban"),
}
PAYPAL_LARGEST_USD = 20_000_00

WISE_VALUES: dict[str, Callable[[BatchItem, Payee, str], str]] = {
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
_PLAIN_HEADER = ("reference", "name", "email", "iban", "country", "amount", "currency")
_RESULT_HEADER = ("status", "transaction_id", "fee")


def largest_item(provider: str, terms: Terms) -> int | None:
    if provider != Provider.PAYPAL:
        return None
    return terms.paypal_item_limit or (PAYPAL_LARGEST_USD if terms.currency == "USD" else None)


def payment_file(provider: str, terms: Terms, items: Sequence[BatchItem]) -> str:
    currency = terms.currency
    lines = [(item, item.payee or Payee(), plain(item.amount, currency)) for item in items]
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
    header = terms.wise_columns or _WISE_HEADERS[provider]
    return csv_text(
        [header, *([WISE_VALUES[name](item, payee, currency) for name in header] for item, payee, _ in lines)]
    )
