"""CSV and xlsx: a platform's export, an audit's list of findings, or a tracker's."""

import json
from collections.abc import Iterator
from dataclasses import replace

from triage.common.dates import Dates
from triage.common.errors import BadInput
from triage.common.inputs import InputFile
from triage.common.tables import Row, read_table
from triage.connectors.generic.parsing import NAMES, flat_record, is_header
from triage.connectors.records import Entry, Problem, Record
from triage.connectors.registry import CONNECTORS
from triage.connectors.shapes import Node

_DATE_COLUMNS = {*NAMES["created_at"], *NAMES["updated_at"], *NAMES["closed_at"]}


def read_rows(file: InputFile, dates: Dates) -> Iterator[Entry]:
    """Reads the file twice, since its last date may decide what its first one means."""
    for row in read_table(file, is_header):
        for name, cell in row.cells.items():
            if name.endswith("_at") or name in _DATE_COLUMNS:
                dates.learn(cell)
    for row in read_table(file, is_header):
        if _is_footer(row):
            continue
        try:
            raw = json.dumps(row.cells, ensure_ascii=False).encode(errors="backslashreplace")
            yield replace(_record(row, dates), place=row.place, raw=raw)
        except BadInput as error:
            yield Problem(row.place, str(error))


def _is_footer(row: Row) -> bool:
    """A row of totals, or the fence that closes a pasted table."""
    first, *others = [cell for cell in row.cells.values() if cell] or [""]
    labelled = first.lower().rstrip(":") in {"total", "totals", "sum", "grand total", "```"}
    return labelled and not any(mark.isalpha() for cell in others for mark in cell)


def _record(row: Row, dates: Dates) -> Record:
    if row.problem:
        raise BadInput(row.problem)
    columns = set(row.cells)
    for connector in CONNECTORS.values():
        if connector.export and connector.export.recognises(columns):
            return replace(connector.export.parse(Node(row.cells), dates), format=connector.export_format)
    return replace(flat_record(row.cells, dates, from_table=True), format="Table")
