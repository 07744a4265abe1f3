from contextlib import ExitStack

import pytest

from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis


@pytest.fixture
def postgres():
    if Postgres.programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with Postgres() as server:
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
def embedded(install):
    return install()


@pytest.fixture(params=["embedded", "at_scale"])
def site(request):
    """Each of the two ways of running."""
    return request.getfixturevalue(request.param)
