"""The data folder and the keys kept in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

OWNER_ONLY = 0o700


def prepare_home() -> Path:
    """Return `BOUNTY_HOME`, created if need be."""
    home = Path(os.environ.get("BOUNTY_HOME") or user_data_path("bounty-triage")).expanduser().resolve()
    try:
        home.mkdir(mode=OWNER_ONLY, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"BOUNTY_HOME {home} cannot be created: {error.strerror}") from error
    return home


def private_file(path: Path) -> Path:
    """Create `path` empty and owner-only unless it exists. SQLite gives its journals the same mode."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def stored_key(path: Path) -> str:
    """Read a key, generating it first if there is none. Processes that start together agree on one."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        key = path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"the key file {path} cannot be used: {error.strerror}") from error
    if not key:
        raise ImproperlyConfigured(f"the key file {path} is empty; restore it from a backup")
    return key
