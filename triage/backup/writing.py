"""Writing a backup while the installation serves."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from triage.backup import archive
from triage.common.errors import Conflict


@dataclass
class Written:
    rows: dict[str, int] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Files that a row names, but the storage does not have."""


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read everything as it was at one moment, holding up no writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def backup_write(path: Path, *, with_key: bool) -> Written:
    """The file appears under its name only once it is whole, readable by its owner alone."""
    if path.exists():
        raise Conflict(f"{path} exists already, and is not overwritten.")
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
            try:
                with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
                    written = _fill(zipped, with_key)
                draft.flush()
                os.fsync(draft.fileno())
                Path(draft.name).rename(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise Conflict(f"{path} cannot be written: {error.strerror}.") from error
    return written


def _fill(zipped: ZipFile, with_key: bool) -> Written:
    written, names = Written(), set[str]()
    with _snapshot():
        migrations = sorted(MigrationRecorder(connection).applied_migrations())
        for model in archive.tables_at(migrations):
            written.rows[model._meta.db_table] = _write_table(zipped, model, names)
    # A stored file never changes, so it can be copied after the snapshot has ended.
    for name in sorted(names):
        if default_storage.exists(name):
            with (
                default_storage.open(name) as file,
                zipped.open(archive.file_entry(name), "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(file, entry)
            written.files.append(name)
        else:
            written.missing.append(name)
    if with_key:
        zipped.writestr(archive.KEY, settings.SECRET_KEY)
    manifest = {
        "format": archive.FORMAT,
        "created_at": timezone.now().isoformat(),
        "migrations": migrations,
        "rows": written.rows,
        "files": written.files,
        "key_fingerprint": archive.fingerprint(settings.SECRET_KEY),
    }
    zipped.writestr(archive.MANIFEST, json.dumps(manifest))
    return written


def _write_table(zipped: ZipFile, model: type[models.Model], file_names: set[str]) -> int:
    columns = archive.columns_of(model)
    names = [column.attname for column in columns]
    files = [place for place, column in enumerate(columns) if isinstance(column, models.FileField)]
    count = 0
    with zipped.open(archive.table_entry(model), "w", force_zip64=True) as entry:
        entry.write(json.dumps(names).encode() + b"\n")
        for row in model._base_manager.order_by("pk").values_list(*names).iterator(chunk_size=200):
            entry.write(json.dumps(row, default=archive.as_text).encode() + b"\n")
            file_names.update(row[place] for place in files if row[place])
            count += 1
    return count
