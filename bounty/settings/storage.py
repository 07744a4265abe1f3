"""The database and attachments."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured

from bounty.home import OWNER_ONLY, private_file
from bounty.settings.environment import HOME, env, text

# SQLite has no row locks: IMMEDIATE makes each transaction take the write lock before it reads.
# FULL syncs each commit, so an acknowledged delivery outlasts a power cut.
_SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
}


def _database(url: str) -> dict[str, Any]:
    if not url:
        path = private_file(HOME / "bounty.sqlite3")
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": _SQLITE_OPTIONS}
    if url.startswith("sqlite:"):
        return {**env.db_url_config(url), "OPTIONS": _SQLITE_OPTIONS}
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or postgresql://")
    config: dict[str, Any] = env.db_url_config(url)
    config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
    config["OPTIONS"].setdefault("options", "-c jit=off")  # Compiling a search costs more than running it.
    if env.bool("BOUNTY_PREPARE_QUERIES", default=False):
        config["OPTIONS"] |= {"server_side_binding": True, "prepare_threshold": 2}
    return config


DATABASES = {"default": {**_database(text("DATABASE_URL")), "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = HOME / "attachments"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = OWNER_ONLY
STORAGES = {
    "default": {
        "BACKEND": text("BOUNTY_STORAGE", "django.core.files.storage.FileSystemStorage"),
        "OPTIONS": env.json("BOUNTY_STORAGE_OPTIONS", default={}),
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
