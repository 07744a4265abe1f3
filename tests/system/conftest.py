import shutil
from contextlib import ExitStack

import pytest

from tests.support import tables
from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis


def require_postgres():
    if Postgres.programs() is None:
        pytest.skip("PostgreSQL is not installed")


@pytest.fixture
def empty_postgres():
    require_postgres()
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres():
    require_postgres()
    with Postgres(copy_of=tables.postgres()) as server:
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

        def make(name="site", **options):
            # A busy web server may close an idle connection just as the next request is sent on it.
            return stack.enter_context(Installation(tmp_path / name, keep_alive=False, **options))

        yield make


@pytest.fixture
def at_scale(postgres, redis, install):
    return install(database_url=postgres.url(), redis_url=redis.url())


@pytest.fixture
def migrated(install):
    """Like `install`, for an installation on SQLite whose tables are there already."""

    def make(*name, **options):
        site = install(*name, **options)
        site.home.mkdir()
        shutil.copy(tables.sqlite(), site.home)
        return site

    return make


@pytest.fixture
def embedded(migrated):
    return migrated()


@pytest.fixture(params=["embedded", "at_scale"])
def site(request):
    """Each of the two ways of running."""
    return request.getfixturevalue(request.param)
