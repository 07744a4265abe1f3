"""`make test`: every test on SQLite, and beside that, those marked `postgres` again on PostgreSQL.

`python -m tests.run postgres [pytest arguments]` runs any tests, marked or not, on a throwaway PostgreSQL.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from tests.support import tables
from tests.support.servers import Postgres

PYTEST = [sys.executable, "-m", "pytest", "-q"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_on(database, arguments, **options):
    environment = os.environ | ONE_THREAD | {"TEST_DATABASE": database}
    # The tests start many processes, and each would compile the project again.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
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

    def part(title, database, arguments):
        report = Path(folder, f"{title}.xml")
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = run_on(database, [*arguments, f"--junitxml={report}"], **output)
        print(f"\n===== {title} =====\n{done.stdout}", flush=True)
        return done.returncode, report

    # Real servers spend much of their time waiting, and the other parts use it. The part on SQLite is the
    # longest, and is spread over the cores so that none is idle at the end.
    parts = [("Real servers and workers", "sqlite", ["tests/system", "-n2", "--maxschedchunk=1"])]
    others = ["--ignore=tests/system"]
    if Postgres.programs():
        parts.append(("On PostgreSQL", "postgres", [*others, "-m", "postgres and not browser"]))
        others += ["-m", "not postgres(only=True)"]
    else:
        skipped["PostgreSQL is not installed, so no test ran on it"] += 1
    parts.append(("On SQLite", "sqlite", [*others, "-nauto", "--maxprocesses=4", "--dist=worksteal"]))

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
        sys.exit(run_on("postgres", sys.argv[2:]).returncode)
    shutil.rmtree(tables.FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="bounty-run-") as reports:
        sys.exit(everything(reports))
