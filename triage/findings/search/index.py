"""The full-text index: FTS5 on SQLite, a GIN-indexed tsvector on PostgreSQL."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from triage.findings.models import Report
from triage.findings.search.terms import Query, terms_of

# A tsvector holds 1 MB, so a huge report takes several rows. A row's id is the report's times PARTS, plus
# the part's number.
PARTS = 1024
PART_BYTES = 900_000
_FIELDS = ("title", "external_id", "reporter__handle", "weakness", "claimed_asset", "body")


def _on_postgres() -> bool:
    return connection.vendor == "postgresql"


def _parts(terms: list[str]) -> Iterator[str]:
    start = size = 0
    for position, term in enumerate(terms):
        size += len(term.encode())
        if size > PART_BYTES:
            yield " ".join(terms[start:position])
            start, size = position, 0
    yield " ".join(terms[start:])


def reports_index(reports: QuerySet[Report]) -> None:
    """Index these reports as they now read, in place of whatever was indexed for them."""
    value = "array_to_tsvector(string_to_array(%s, ' '))" if _on_postgres() else "%s"
    with connection.cursor() as cursor:
        for pk, *texts in reports.values_list("pk", *_FIELDS).iterator(chunk_size=200):
            first = pk * PARTS
            cursor.execute(
                "DELETE FROM search_index WHERE rowid BETWEEN %s AND %s", [first, first + PARTS - 1]
            )
            for number, part in enumerate(_parts(terms_of(" ".join(filter(None, texts))))):
                cursor.execute(
                    f"INSERT INTO search_index (rowid, terms) VALUES (%s, {value})", [first + number, part]
                )


def report_ids(query: Query) -> RawSQL:
    """A subquery for the reports that have all the terms, which hold no quotes to escape."""
    if _on_postgres():
        expression = " & ".join([*(f"'{t}'" for t in query.terms), *(f"'{p}':*" for p in query.prefixes)])
        # Hidden in a subquery, or a common word would make the planner unpack every row instead.
        condition = "terms @@ (SELECT %s::tsquery)"
    else:
        expression = " ".join([*(f'"{t}"' for t in query.terms), *(f'"{p}"*' for p in query.prefixes)])
        condition = "search_index MATCH %s"
    return RawSQL(f"SELECT rowid / {PARTS} FROM search_index WHERE {condition}", [expression])


def has_more_than(query: Query, count: int) -> bool:
    hits = report_ids(query)
    with connection.cursor() as cursor:
        cursor.execute(f"{hits.sql} LIMIT 1 OFFSET %s", [*hits.params, count])
        return cursor.fetchone() is not None
