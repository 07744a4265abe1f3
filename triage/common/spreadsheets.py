"""Writing CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from triage.common.text import storable

# Spreadsheets skip blanks before a formula, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff\u200b]*[=+\-@＝＋－＠]")
# Where the list separator is a semicolon, a formula can also start in the middle of our cell.
_INNER_FORMULA = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[=+\-@])")


def safe_cell(value: object) -> str:
    """Text that could run as a formula gets an apostrophe. Pass numbers as numbers, so that -5 stays -5."""
    if value is None:
        return ""
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, str):
        return str(value)
    text = _INNER_FORMULA.sub("'", storable(value))
    return f"'{text}" if _FORMULA.match(text) else text


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """One string for each row, for streaming. The header, if any, is the first row."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow([safe_cell(value) for value in row])
        yield line.getvalue()


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    return "".join(csv_lines(rows))


def csv_download(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """For a person to open: the byte order mark tells Excel that it is UTF-8."""
    yield "\ufeff"
    yield from csv_lines(rows)


def download_headers(name: str) -> dict[str, str]:
    """For a response that carries CSV. `name` is ours, never a user's text."""
    return {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f'attachment; filename="{name}.csv"',
    }
