import shutil

import pytest
from django.conf import settings
from django.core.cache import caches
from django.db import connection
from django.db.backends.sqlite3.base import DatabaseOperations

from tests.support import tables
from tests.support.servers import Postgres
from tests.support.snapshot import cast_for
from triage.findings.matching import index
from triage.workflows import stacking

pytest_plugins = ["tests.support.browser", "tests.support.fakes.fixtures"]


def pytest_configure():
    if settings.SETTINGS_MODULE != "tests.settings":
        raise pytest.UsageError("Tests run only with tests.settings, which keeps them away from real data.")


@pytest.fixture
def kiln(db):
    """A program with the usual members. Add `transactional_db` for threads or a browser."""
    return cast_for("kiln")


@pytest.fixture
def other(db):
    """A second program, whose members are outsiders to `kiln`."""
    return cast_for("other", prefix="other-")


@pytest.fixture(scope="session")
def django_db_setup(tmp_path_factory):
    """Each process works on its own copy of a migrated database."""
    if connection.vendor == "sqlite":
        # A file, so that threads have connections of their own, and race as they do in production.
        connection.settings_dict["NAME"] = shutil.copy(tables.sqlite(), tmp_path_factory.mktemp("database"))
        yield
    else:
        with Postgres(copy_of=tables.postgres()) as server:
            connection.settings_dict.update(HOST="127.0.0.1", PORT=server.port)
            yield


@pytest.fixture(autouse=True)
def _fresh_process():
    """Every test's `kiln` has the same id and date, so what is kept about it in memory must go."""
    yield
    index._index_for.cache_clear()
    stacking._memory_of.cache_clear()
    caches["throttle"].clear()


@pytest.fixture(autouse=True, scope="session")
def _flush_past_append_only_triggers():
    """SQLite empties tables between tests with DELETE, which the history and the ledger refuse."""
    flush = DatabaseOperations.execute_sql_flush

    def flush_unguarded(operations, statements):
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND sql LIKE '%RAISE(%'"
            )
            triggers = cursor.fetchall()
        drops = [f'DROP TRIGGER "{name}"' for name, _ in triggers]
        flush(operations, [*drops, *statements, *(sql for _, sql in triggers)])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "execute_sql_flush", flush_unguarded)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        elif "transactional_db" in item.fixturenames:  # Threads and real commits differ between databases.
            item.add_marker("postgres")
        if item.path.parent.name == "system":
            item.add_marker("system")
