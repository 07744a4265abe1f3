"""`make test`: every test on SQLite, and beside that, those that use the database again on PostgreSQL.

`python -m tests.run postgres [pytest arguments]` runs chosen tests on a throwaway PostgreSQL alone.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from tests.support.servers import Postgres

PYTEST = [sys.executable, "-m", "pytest", "-q"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def on_sqlite(arguments, **options):
    return subprocess.run(
        [*PYTEST, *arguments], env=os.environ | ONE_THREAD | {"TEST_DATABASE_URL": ""}, **options
    )


def on_postgres(arguments, **options):
    with Postgres() as server:
        environment = os.environ | ONE_THREAD | {"TEST_DATABASE_URL": server.url()}
        return subprocess.run([*PYTEST, *arguments], env=environment, **options)


def tally(report, counts, skipped):
    for case in ElementTree.parse(report).iter("testcase"):
        if (skip := case.find("skipped")) is not None:
            skipped[skip.get("message")] += 1
        else:
            counts[
                "failed" if case.find("failure") is not None or case.find("error") is not None else "passed"
            ] += 1


def everything(folder):
    """Two lanes, one for each of two cores."""
    counts, skipped, statuses = Counter(), Counter(), []

    def lane(*runs):
        for title, run, marks in runs:
            report = Path(folder, f"{title}.xml")
            done = run(
                ["-m", marks, f"--junitxml={report}"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            print(f"\n===== {title} =====\n{done.stdout}", flush=True)
            statuses.append(done.returncode)
            if report.exists():
                tally(report, counts, skipped)

    second = [("Real servers and workers", on_sqlite, "system")]
    if Postgres.programs():
        second.insert(0, ("On PostgreSQL", on_postgres, "database and not browser and not system"))
    else:
        skipped["PostgreSQL is not installed, so no test ran on it"] += 1
    print(
        "Running the tests in two lanes. Each part prints when it ends, which takes some minutes.", flush=True
    )
    with ThreadPoolExecutor() as pool:
        for running in [
            pool.submit(lane, ("On SQLite", on_sqlite, "not system")),
            pool.submit(lane, *second),
        ]:
            running.result()

    for reason, count in skipped.items():
        print(f"Skipped {count}: {reason}")
    if os.environ.get("CI") and skipped:
        print("In CI a skip is a failure.")
        counts["failed"] += skipped.total()
    failed = counts["failed"] or sum(map(bool, statuses))
    print(f"{counts['passed']} passed, {failed} failed" + (f", {skipped.total()} skipped" if skipped else ""))
    return int(failed > 0)


if __name__ == "__main__":
    if sys.argv[1:2] == ["postgres"]:
        sys.exit(on_postgres(sys.argv[2:]).returncode)
    with tempfile.TemporaryDirectory() as reports:
        sys.exit(everything(reports))
