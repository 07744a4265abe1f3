import pytest
from django.conf import settings
from django.db import connection
from django.db.backends.sqlite3.base import DatabaseOperations

from tests.support.cast import Cast

pytest_plugins = ["tests.support.browser", "tests.support.fakes.fixtures"]


@pytest.fixture
def kiln(db):
    """A program with the usual members. Add `transactional_db` for threads or a browser."""
    return Cast("kiln")


@pytest.fixture
def other(db):
    """A second program, whose members are outsiders to `kiln`."""
    return Cast("other", prefix="other-")


@pytest.fixture(autouse=True)
def _fresh_counters():
    yield
    settings.BOUNTY_COUNTERS.unlink(missing_ok=True)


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
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames) or item.get_closest_marker(
            "django_db"
        ):
            item.add_marker("database")
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if item.path.parent.name == "system":
            item.add_marker("system")
