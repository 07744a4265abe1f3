"""`make test`: every test on SQLite, and beside that those that use the database again on PostgreSQL.

`python -m tests.run postgres [pytest arguments]` runs chosen tests on a throwaway PostgreSQL alone.
"""

import os
import subprocess
import sys

from tests.support.servers import Postgres


def pytest_command(*arguments):
    return [sys.executable, "-m", "pytest", "-q", *arguments]


def on_postgres(arguments):
    with Postgres() as server:
        return subprocess.run(
            pytest_command(*arguments), env=os.environ | {"TEST_DATABASE_URL": server.url()}
        ).returncode


if __name__ == "__main__":
    sys.exit(
        on_postgres(sys.argv[2:])
        if sys.argv[1:2] == ["postgres"]
        else subprocess.run(pytest_command()).returncode
    )
