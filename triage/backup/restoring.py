"""Restoring a backup into an empty database, all of it or none."""

import json
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from triage.backup import archive
from triage.common.errors import BadInput, Conflict
from triage.programs.models import Program, User

BATCH = 200
# `migrate` fills these by itself.
PREFILLED = ("auth.permission", "contenttypes.contenttype")


def backup_restore(path: Path) -> dict[str, Any]:
    """Returns the manifest, and under `key` the key if the backup has it. The caller migrates from here."""
    try:
        with ZipFile(path) as zipped:
            manifest: dict[str, Any] = json.loads(zipped.read(archive.MANIFEST))
            if manifest["format"] > archive.FORMAT:
                raise Conflict(f"{path} was written by a newer version. Install that version to restore it.")
            migrations = {(app, name) for app, name in manifest["migrations"]}
            _shape_tables(path, migrations)
            with transaction.atomic():
                _load_tables(zipped, archive.tables_at(migrations), manifest["rows"])
                for name in manifest["files"]:
                    _load_file(zipped, name)
            has_key = archive.KEY in zipped.namelist()
            return manifest | {"key": zipped.read(archive.KEY).decode() if has_key else None}
    except OSError as error:
        raise BadInput(f"{error.filename or path}: {error.strerror}. Nothing was restored.") from error
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not a backup, or is damaged ({error}). Nothing was restored.") from error


def _shape_tables(path: Path, migrations: set[archive.Migration]) -> None:
    executor = MigrationExecutor(connection)
    if unknown := sorted(migrations - set(executor.loader.disk_migrations)):
        raise Conflict(
            f"{path} was written by a newer version (it has the migration {'.'.join(unknown[0])})."
        )
    applied = set(executor.loader.applied_migrations)
    in_use = Program._meta.db_table in connection.introspection.table_names() and (
        Program.objects.exists() or User.objects.exists()
    )
    if in_use or applied - migrations:
        raise Conflict("This database is not empty. Point BOUNTY_HOME or DATABASE_URL at a new one.")
    # Only each app's last: Django would take any other for a request to migrate back to it.
    last = dict(sorted(migrations, key=lambda key: len(executor.loader.graph.forwards_plan(key))))
    executor.migrate(sorted(last.items()))


def _load_tables(zipped: ZipFile, tables: list[type[models.Model]], counts: dict[str, int]) -> None:
    """Plain inserts, which keep every id and time. Foreign keys are checked at the commit."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in tables:
            table, columns = model._meta.db_table, archive.columns_of(model)
            if model._meta.label_lower in PREFILLED:
                cursor.execute(f"DELETE FROM {quote(table)}")
            names, blanks = (
                ", ".join(quote(column.column) for column in columns),
                ", ".join(["%s"] * len(columns)),
            )
            rows = _rows(zipped, model)
            while batch := list(islice(rows, BATCH)):
                cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({blanks})", batch)
            if model._base_manager.count() != counts[table]:
                raise ValueError(f"{table} should have {counts[table]} rows")
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _rows(zipped: ZipFile, model: type[models.Model]) -> Iterator[list[Any]]:
    columns = archive.columns_of(model)
    with zipped.open(archive.table_entry(model)) as entry:
        names = json.loads(entry.readline())
        for line in entry:
            row = dict(zip(names, json.loads(line), strict=True))
            yield [
                column.get_db_prep_save(column.to_python(row[column.attname]), connection)
                for column in columns
            ]


def _load_file(zipped: ZipFile, name: str) -> None:
    """A move to PostgreSQL finds its files in place, and they must outlast a restore that fails."""
    if default_storage.exists(name):
        if default_storage.size(name) == zipped.getinfo(archive.file_entry(name)).file_size:
            return
        default_storage.delete(name)  # Cut short by a restore that failed.
    with zipped.open(archive.file_entry(name)) as entry:
        default_storage.save(name, File(entry))


def key_is_at_hand(manifest: dict[str, Any]) -> bool:
    """Whether this installation has the key that the backup's credentials are encrypted with."""
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return manifest["key_fingerprint"] in map(archive.fingerprint, keys)
