"""Many counts in one query, each answered from an index."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def count_ranges(rows: QuerySet, ranges: Sequence[tuple[Any, Any]], *, limit: int | None = None) -> list[int]:
    """For each (low, high), how many values of the one-column `rows` have low <= value < high, up to `limit`.

    GROUP BY would read every row, and SQLite calls back into Python to find a time's local day.
    """
    if not ranges:
        return []
    (field,) = rows.query.values_select
    column = rows.model._meta.get_field(field)
    sql, params = rows.query.sql_with_params()
    name = connection.ops.quote_name(field)
    count = f"(SELECT COUNT(*) FROM (SELECT 1 FROM source WHERE {name} >= %s AND {name} < %s LIMIT %s) found)"
    values = [
        value
        for bounds in ranges
        for value in (*(column.get_db_prep_value(bound, connection) for bound in bounds), limit or 2**31)
    ]
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH source AS NOT MATERIALIZED ({sql}) SELECT {', '.join([count] * len(ranges))}",
            [*params, *values],
        )
        return list(cursor.fetchone())
