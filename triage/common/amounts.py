"""Money is a whole number of a currency's minor units. These convert it from and to what people write."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_currency_symbol

from triage.common.errors import BadInput

# ISO 4217. Locale data has its own figures, which change between releases; stored amounts must not.
_DECIMALS = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF"), 0),
    **dict.fromkeys(("UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
    **dict.fromkeys(("CLF", "UYW"), 4),
}
LARGEST = 10**12
_WRITTEN = re.compile(r"(?P<before>[^\d.,]*)(?P<number>[\d.,](?:[\d.,'’ ]*\d)?)(?P<after>[^\d.,]*)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MINUS = re.compile(r"[-−–(]")
_SIGNS = re.compile(r"[-−–+()]")
_GROUPED = re.compile(r"\d*|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d{2})+_\d{3}")


def decimals(currency: str) -> int:
    return _DECIMALS.get(currency, 2)


def to_decimal(minor: int, currency: str) -> Decimal:
    return Decimal(minor).scaleb(-decimals(currency))


def plain(minor: int, currency: str) -> str:
    """For machines: 10000.00."""
    return f"{to_decimal(minor, currency):f}"


@lru_cache
def _printed_symbol(currency: str) -> str:
    return get_currency_symbol(currency, locale="en_US")


def pretty(minor: int, currency: str) -> str:
    """For people: $10,000.00. A chart prints hundreds, which Babel's `format_currency` is too slow for."""
    return f"{'-' if minor < 0 else ''}{_printed_symbol(currency)}{to_decimal(abs(minor), currency):,f}"


def to_minor(value: Decimal | int | str, currency: str, *, mark: str | None = None) -> int:
    """Read an amount, or say what is wrong with it. `mark` is the decimal mark, if that is known."""
    number = _read(value, currency, mark) if isinstance(value, str) else Decimal(value)
    shown = f"“{str(value).strip()[:40]}”"
    if not number.is_finite():
        raise BadInput(f"{shown} is not a finite amount.")
    if number < 0:
        raise BadInput(f"{shown} is negative; an amount cannot be.")
    if number > LARGEST:
        raise BadInput(f"{shown} is more than the largest amount, {LARGEST:,}.")
    places = decimals(currency)
    if number != round(number, places):
        raise BadInput(f"{shown} is too precise: {currency} has {places or 'no'} decimals.")
    return int(number.scaleb(places))


def split_sign(text: str) -> tuple[bool, str]:
    """Whether it is negative, as `-5`, `5-` or `(5)` are, and the amount without its sign."""
    text = _normal(text)
    written = _WRITTEN.fullmatch(text)
    if written is None:
        return False, text
    return bool(_MINUS.search(text)), _SIGNS.sub("", text).strip()


def require_currency(given: str | None, currency: str) -> None:
    if given and _normal(given).rstrip(".").upper() != currency:
        raise BadInput(f"The amount is in {given.strip()[:20]}, but the program pays in {currency}.")


def column_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that a column's unambiguous cells agree on."""
    found = (_WRITTEN.fullmatch(_normal(cell)) for cell in cells)
    marks = {_evident_mark(match["number"]) for match in found if match} - {None}
    return marks.pop() if len(marks) == 1 else None


def _normal(text: str) -> str:
    # Copied text brings along invisible marks of its direction.
    visible = re.sub("[\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]", "", text)
    return unicodedata.normalize("NFKC", visible).strip().removeprefix("'")


def _evident_mark(number: str) -> str | None:
    marks = re.findall(r"[.,]", number)
    if not marks or _AMBIGUOUS.fullmatch(number):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return marks[-1]


def _read(text: str, currency: str, mark: str | None) -> Decimal:
    if not text.strip():
        raise BadInput("The amount is missing.")
    # A few symbols hold a dot or a space: Cg. and F CFA.
    symbol = _symbol(currency)
    written = _WRITTEN.fullmatch(_normal(text).replace(symbol, re.sub(r"[. ]", "", symbol)))
    shown = f"“{text.strip()[:40]}”"
    unreadable = BadInput(f"{shown} is not an amount. Write a finite number, such as 1500.00.")
    if written is None or not re.search(r"\d", written["number"]):
        raise unreadable
    number, around = written["number"], f"{written['before']} {written['after']}"
    for unit in _SIGNS.sub(" ", around).split():
        if not _names(unit, currency):
            raise BadInput(f"{shown} is not an amount in {currency}, the program's currency.")
    if _AMBIGUOUS.fullmatch(number) and mark is None:
        # We print 1,500 dollars and 1.500 dinars. With the other mark, either could be meant.
        if number[-4] != ("," if decimals(currency) < 3 else "."):
            raise BadInput(
                f"{shown} is ambiguous: its mark may set off thousands or decimals. "
                f"For thousands, write {number[:-4]}{number[-3:]}."
            )
        mark = "."
    whole, _, fraction = number.partition(_evident_mark(number) or mark or ".")
    if not _GROUPED.fullmatch(re.sub(r"\D", "_", whole)) or re.search(r"\D", fraction):
        raise unreadable
    sign = "-" if _MINUS.search(around) else ""
    return Decimal(sign + re.sub(r"\D", "", whole) + "." + (fraction or "0"))


@lru_cache
def _symbol(currency: str) -> str:
    return _normal(get_currency_symbol(currency, locale="en_US"))


def _names(unit: str, currency: str) -> bool:
    symbol = re.sub(r"[. ]", "", _symbol(currency)).upper()
    short = symbol.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    return unit.upper() in {currency, symbol, short, currency[:2] + short}
