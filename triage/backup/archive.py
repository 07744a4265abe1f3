"""The backup file: a zip of `manifest.json`, `tables/<table>.jsonl`, `files/<name>` and perhaps `secret.key`.

A table's first line names its columns, and each further line is one row. The manifest names the migrations
that shaped the tables, so any later version can rebuild them as they were, and migrate from there.
"""

import base64
import hashlib
from collections.abc import Collection
from datetime import date, time
from decimal import Decimal
from uuid import UUID

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

FORMAT = 1
MANIFEST = "manifest.json"
KEY = "secret.key"
# Sign-ins, locks and caches mean nothing on another day or host.
PASSING = frozenset({"sessions.session", "findings.lease", "programs.cacheentry"})

Migration = tuple[str, str]


def table_entry(model: type[models.Model]) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def file_entry(name: str) -> str:
    return f"files/{name}"


def fingerprint(key: str) -> str:
    return hashlib.sha256(f"backup:{key}".encode()).hexdigest()[:16]


def tables_at(migrations: Collection[Migration]) -> list[type[models.Model]]:
    """The models as these migrations left them."""
    apps = MigrationLoader(connection).project_state(sorted(migrations)).apps
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.label_lower not in PASSING
    ]


def columns_of(model: type[models.Model]) -> list[models.Field]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def as_text(value: object) -> str:
    """What JSON has no type for, in the form that its field's `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
