"""The full-text index: FTS5 on SQLite, a GIN-indexed tsvector on PostgreSQL.

Text becomes terms here and not by the database, so that both find the same reports.
The terms of `GET /v1/teams?ownerId` are its words (`v1`, `ownerid`), the parts of camelCase words (`owner`)
and each pair of words that only punctuation joins (`_v1_teams`). Pairs stand in for positions, which
PostgreSQL stops recording early in a long text.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from triage.findings.models import Report

LONGEST_WORD = 64
LONGEST_QUERY = 500
MOST_QUERY_TERMS = 32
SHORTEST_PREFIX = 4

# Scripts that are written without spaces are indexed character by character.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|(?=\w)[{_UNSPACED}]")
_CAMEL_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')

# A tsvector holds 1 MB, so a huge report takes several rows. A row's id is the report's times PARTS, plus
# the part's number.
PARTS = 1024
PART_BYTES = 900_000
_FIELDS = ("title", "external_id", "reporter__handle", "weakness", "claimed_asset", "body")


@dataclass(frozen=True)
class Query:
    """A report matches if it has all of these."""

    terms: list[str]
    prefixes: list[str]
    phrases: list[str]


def _runs(text: str) -> Iterator[list[str]]:
    """The words of each different stretch between spaces."""
    plain = text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    for run in dict.fromkeys(plain.split()):
        yield _WORD.findall(run)


def _folded(words: list[str]) -> list[str]:
    return [word.casefold()[:LONGEST_WORD] for word in words]


def _pairs(words: list[str]) -> list[str]:
    return [f"_{first}_{second}" for first, second in pairwise(words)]


def terms_of(text: str) -> list[str]:
    terms: list[str] = []
    for run in _runs(text):
        words = _folded(run)
        terms += words + _pairs(words)
        for word in run:
            if word.isascii() and not word[1:].islower() and len(word) <= LONGEST_WORD:
                terms += _folded(_CAMEL_PART.findall(word))
    return list(dict.fromkeys(terms))


def parse(text: str) -> Query:
    """Only a pair of double quotes means anything: all other punctuation just separates words."""
    text = text[:LONGEST_QUERY]
    terms, prefixes = [], []
    for position, stretch in enumerate(_QUOTED.split(text)):
        quoted = position % 2 == 1
        for words in map(_folded, _runs(stretch)):
            if len(words) == 1 and not quoted and words[0].isalpha() and len(words[0]) >= SHORTEST_PREFIX:
                prefixes += words
            else:
                terms += _pairs(words) or words
    phrases = [" ".join(words) for quote in _QUOTED.findall(text) if len(words := quote.split()) > 1]
    return Query(terms[:MOST_QUERY_TERMS], prefixes[:MOST_QUERY_TERMS], phrases[:MOST_QUERY_TERMS])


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
