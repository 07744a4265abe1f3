"""Building a cast through the real workflows once, and putting its rows back for each later test."""

import time_machine
from django.apps import apps
from django.db import connection, transaction

from tests.support.cast import Cast
from triage.programs.models import Program, User

FILLED_BY_MIGRATING = {"auth.Permission", "contenttypes.ContentType"}
_snapshots = {}


def cast_for(slug, prefix=""):
    """The same as `Cast(slug, prefix)`, but that its rows may be dated some minutes back."""
    # Saved rows would ignore a clock that the test has set, and their ids could meet those of earlier rows.
    if time_machine.escape_hatch.is_travelling() or Program.objects.exists() or User.objects.exists():
        return Cast(slug, prefix)
    if (slug, prefix) not in _snapshots:
        cast = Cast(slug, prefix)
        _snapshots[slug, prefix] = list(_inserts())
        return cast
    with transaction.atomic(), connection.cursor() as cursor:  # Foreign keys are checked at its end.
        for statement, rows in _snapshots[slug, prefix]:
            cursor.executemany(statement, rows)
    return Cast(slug, prefix, stored=True)


def _inserts():
    """For each table with rows, the statement that puts them back, and the rows."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if model._meta.label in FILLED_BY_MIGRATING or model._meta.proxy or not model._meta.managed:
                continue
            table = quote(model._meta.db_table)
            cursor.execute(f"SELECT * FROM {table}")
            if rows := cursor.fetchall():
                yield f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(rows[0]))})", rows
