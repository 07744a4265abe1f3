"""A program with 100,000 reports on file: its pages, a worker's restart, and each further report's cost."""

import json
import os
import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import pages
from benchmarks.corpus import varied
from benchmarks.figures import milliseconds, percentile, show
from benchmarks.processes import child_named, megabytes
from benchmarks.sites import fresh, installed, pour, stopwatch, ways
from tests.support.installation import Installation
from tests.support.servers import wait_for

FURTHER = 200
LOAD = """
from pathlib import Path
from benchmarks import large, large_clocks, large_money
from triage.programs.models import Program
program = Program.objects.get()
large.load(program, Path({corpus!r}), {size})
large_clocks.load(program)
large_money.load(program)
"""
FEATURES = """
from pathlib import Path
from benchmarks import large_features
from triage.programs.models import Program
large_features.load(Program.objects.get(), Path({cache!r}), {part}, {parts})
"""
REINDEX = """
from triage.workflows.reindexing import reindex_waiting
while reindex_waiting():
    pass
"""
COSTS = """
from pathlib import Path
from benchmarks import large_matching
from triage.programs.models import Program
print(large_matching.costs(Program.objects.get(), Path({corpus!r}), {count}))
"""


def fill(site: Installation, corpus: Path, size: int) -> None:
    """A kept installation is only migrated, and its search index brought up to date."""
    filled = site.folder / "filled"
    if filled.exists():
        site.run("migrate")
        site.run("shell", "-c", REINDEX)
        return
    if site.home.exists():
        raise SystemExit(f"{site.folder} was left half built. Remove it, and run this again.")
    site.configure()
    site.run("shell", "-c", LOAD.format(corpus=str(corpus), size=size))
    _analyse(site)
    filled.touch()


def store_features(site: Installation, cache: Path) -> None:
    parts = len(os.sched_getaffinity(0))
    scripts = [FEATURES.format(cache=str(cache), part=part, parts=parts) for part in range(parts)]
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(lambda script: site.run("shell", "-c", script), scripts))
    _analyse(site)


def _analyse(site: Installation) -> None:
    if site.database_url:
        site.query("VACUUM ANALYZE")  # As autovacuum would have.


def _wait_for_more(site: Installation, last: int, count: int) -> None:
    """Cheaper than counting what is routed, which at this size would slow the worker."""
    done = f"SELECT count(*) FROM findings_indexentry WHERE report_id > {last}"
    wait_for(lambda: site.query(done)[0][0] >= count, f"{count} more reports to be matched", 900)


def _restart(site: Installation, corpus: Path, label: str) -> None:
    [(size,)] = site.query("SELECT max(id) FROM findings_report")
    pour(site, fresh(list(varied(corpus, FURTHER, start=size))))
    with stopwatch() as seconds:
        worker = site.serve("--only", "worker")
        _wait_for_more(site, size, 1)
    show(f"From starting the worker to its first match, {label}", f"{seconds[0]:.1f} s", "30 s")
    _wait_for_more(site, size, FURTHER)
    show(
        f"The matcher's peak memory, {label}",
        f"{megabytes(child_named(worker.pid, 'matcher')):.0f} MB",
        "2 GB",
    )
    site.kill(worker)


def _one_more(site: Installation, corpus: Path, label: str) -> float:
    """Returns the p95."""
    printed = site.run("shell", "-c", COSTS.format(corpus=str(corpus), count=FURTHER)).stdout
    costs = json.loads(printed.splitlines()[-1])
    figures = f"median {milliseconds(percentile(costs, 0.5))}, p95 {milliseconds(percentile(costs, 0.95))}"
    show(f"Matching, routing and storing one report, {label}", figures, "p95 250 ms")
    return percentile(costs, 0.95)


def _measure(options: Namespace, name: str, folder: Path) -> None:
    costs = []
    for size in (options.size // 10, options.size):
        with installed(name, options.keep and folder / f"{name}-{size}") as way:
            fill(way.site, options.corpus, size)
            store_features(way.site, folder / "features.sqlite3")
            way.site.serve("--only", "web")
            if size == options.size:
                pages.measure(way.site, way.name)
            label = f"{size:,} on file, {way.name}"
            _restart(way.site, options.corpus, label)
            costs.append(_one_more(way.site, options.corpus, label))
    show(f"That p95 at ten times the size, {way.name}", f"{costs[1] / costs[0]:.1f} times", "at most 3")


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="bounty-bench-") as scratch:
        for name in ways(options):
            _measure(options, name, options.keep.resolve() if options.keep else Path(scratch))
