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
FUZZER = "tests/api/test_fuzzing.py"
SQLITE_ONLY = ["tests/access", "tests/programs/test_precedence.py"]
"""The walk of URLs needs only one database, and only SQLite's writers take turns."""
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
    counts, skipped = Counter(), Counter()

    def part(title, run, arguments):
        report = Path(folder, f"{title}.xml")
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = run([*arguments, f"--junitxml={report}"], **output)
        print(f"\n===== {title} =====\n{done.stdout}", flush=True)
        return done.returncode, report

    # The fuzzer takes the stricter database, where there is one.
    parts = [("Real servers and workers", on_sqlite, ["tests/system"])]
    others = ["--ignore=tests/system"]
    if Postgres.programs():
        chosen = ["-m", "database and not browser", *(f"--ignore={path}" for path in SQLITE_ONLY)]
        parts.append(("On PostgreSQL", on_postgres, [*others, *chosen]))
        others.append(f"--ignore={FUZZER}")
    else:
        skipped["PostgreSQL is not installed, so no test ran on it"] += 1
    parts.append(("On SQLite", on_sqlite, others))

    print("Running the tests in parallel parts. Each prints when it ends, after some minutes.", flush=True)
    with ThreadPoolExecutor(len(parts)) as pool:
        statuses, reports = zip(*pool.map(lambda each: part(*each), parts), strict=True)
    for report in filter(Path.exists, reports):
        tally(report, counts, skipped)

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
