"""Migrated, empty databases to copy. Migrating takes about ten seconds, so a run does it once for each kind.

The processes of a run share them through the folder that TEST_TABLES names.
"""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.installation import Installation
from tests.support.servers import Postgres

if "TEST_TABLES" not in os.environ:
    os.environ["TEST_TABLES"] = tempfile.mkdtemp(prefix="bounty-tables-")
    Path(os.environ["TEST_TABLES"]).chmod(0o711)  # Under root, PostgreSQL runs as another user.
    atexit.register(shutil.rmtree, os.environ["TEST_TABLES"], ignore_errors=True)
FOLDER = Path(os.environ["TEST_TABLES"])


@contextmanager
def _still_to_make(kind):
    """Yields True to the first process that asks. The others wait until it has finished."""
    done = FOLDER / f"{kind}.done"
    with (FOLDER / f"{kind}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield not done.exists()
        done.touch()


def sqlite():
    """The database's file."""
    with _still_to_make("sqlite") as ours:
        if ours:
            with Installation(FOLDER / "sqlite") as site:
                site.run("migrate")
    return FOLDER / "sqlite/home/bounty.sqlite3"


def postgres():
    """The folder of a stopped server, for `Postgres(copy_of=…)`."""
    data = FOLDER / "postgres-data"
    with _still_to_make("postgres") as ours:
        if ours:
            with (
                Postgres(kept=data) as server,
                Installation(FOLDER / "postgres", database_url=server.url()) as site,
            ):
                site.run("migrate")
    return data
