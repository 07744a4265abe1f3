import shutil
from contextlib import ExitStack

import pytest

from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis


def postgres_or_skip():
    if Postgres.programs() is None:
        pytest.skip("PostgreSQL is not installed")
    return Postgres()


@pytest.fixture(scope="session")
def sqlite_tables(tmp_path_factory):
    """A migrated database to copy. Migrating takes longer than most of these tests."""
    with Installation(tmp_path_factory.mktemp("tables")) as site:
        site.run("migrate")
    return site.home / "bounty.sqlite3"


@pytest.fixture(scope="session")
def postgres_tables(tmp_path_factory):
    """The same, as the folder of a stopped server."""
    with postgres_or_skip() as server:
        with Installation(tmp_path_factory.mktemp("tables"), database_url=server.url()) as site:
            site.run("migrate")
        server.stop()
        yield server.folder


@pytest.fixture
def empty_postgres():
    with postgres_or_skip() as server:
        yield server


@pytest.fixture
def postgres(postgres_tables):
    with Postgres(copy_of=postgres_tables) as server:
        yield server


@pytest.fixture
def redis():
    if Redis.program() is None:
        pytest.skip("Redis is not installed")
    with Redis() as server:
        yield server


@pytest.fixture
def install(tmp_path):
    """`install(name, **options)` makes an installation, whose processes end with the test."""
    with ExitStack() as stack:
        yield lambda name="site", **options: stack.enter_context(Installation(tmp_path / name, **options))


@pytest.fixture
def at_scale(postgres, redis, install):
    return install(database_url=postgres.url(), redis_url=redis.url())


@pytest.fixture
def embedded(install, sqlite_tables):
    site = install()
    site.home.mkdir()
    shutil.copy(sqlite_tables, site.home)
    return site


@pytest.fixture(params=["embedded", "at_scale"])
def site(request):
    """Each of the two ways of running."""
    return request.getfixturevalue(request.param)
