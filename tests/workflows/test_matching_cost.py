"""One program's rate is set by what its matcher does for each report."""

import pytest
from django.db import connection
from django.db.models.sql.compiler import SQLCompiler
from django.test.utils import CaptureQueriesContext

from triage.workflows import matching

MOST_QUERIES = 14
MOST_READS_BUILT = 3


@pytest.fixture
def built(monkeypatch):
    """The reads for which Django has built SQL."""
    models, as_sql = [], SQLCompiler.as_sql

    def noting(compiler, *arguments, **options):
        models.append(compiler.query.model)
        return as_sql(compiler, *arguments, **options)

    monkeypatch.setattr(SQLCompiler, "as_sql", noting)
    return models


def test_a_further_report_takes_few_queries_and_builds_fewer(kiln, built, monkeypatch):
    monkeypatch.setattr(matching, "RUN_SECONDS", 3600)

    def cost(reports):
        for _ in range(reports):
            kiln.store()
        built.clear()
        with CaptureQueriesContext(connection) as queries:
            assert matching.match_waiting(kiln.program.pk, seconds=3600) == reports
        return len(queries), len(built)

    cost(8)
    one, five = cost(1), cost(5)
    queries, reads_built = ((many - few) / 4 for few, many in zip(one, five, strict=True))
    assert queries <= MOST_QUERIES
    assert reads_built <= MOST_READS_BUILT
