"""The database and attachments."""

import json
from typing import Any

from environ import Env

from bounty.home import OWNER_ONLY, private_file
from bounty.settings.environment import HOME, flag, parsed, text

# SQLite has no row locks: IMMEDIATE makes each transaction take the write lock before it reads.
# FULL syncs each commit, so an acknowledged delivery outlasts a power cut.
_SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "cached_statements": 1000,  # One verdict runs more kinds of query than the default of 128 would keep.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
}
_PREPARE_QUERIES = flag("BOUNTY_PREPARE_QUERIES")


def _database(url: str) -> dict[str, Any]:
    if not url:
        path = private_file(HOME / "bounty.sqlite3")
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": _SQLITE_OPTIONS}
    if url.startswith("sqlite:"):
        return {**Env.db_url_config(url), "OPTIONS": _SQLITE_OPTIONS}
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError
    config: dict[str, Any] = Env.db_url_config(url)
    config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
    config["OPTIONS"].setdefault("options", "-c jit=off")  # Compiling a search costs more than running it.
    if _PREPARE_QUERIES:
        config["OPTIONS"] |= {"server_side_binding": True, "prepare_threshold": 2}
    return config


_default = parsed("DATABASE_URL", _database, "look like postgres://user:password@host/name")
DATABASES = {"default": {**_default, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = HOME / "attachments"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = OWNER_ONLY
STORAGES = {
    "default": {
        "BACKEND": text("BOUNTY_STORAGE", "django.core.files.storage.FileSystemStorage"),
        "OPTIONS": parsed("BOUNTY_STORAGE_OPTIONS", json.loads, "be JSON", "{}"),
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
