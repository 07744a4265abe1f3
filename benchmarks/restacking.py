"""From a new report or a verdict to fresh stacks, and what a long run does to intake and pages."""

import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import httpx

from benchmarks import on_file, pages
from benchmarks.corpus import Row, varied
from benchmarks.figures import milliseconds, percentile, show
from benchmarks.freshness import first_stack
from benchmarks.processes import child_named, cpu_seconds, megabytes
from benchmarks.sites import fresh, ingest, installed, pour, ready, stopwatch, ways
from tests.support.installation import Installation
from tests.support.servers import wait_for

USUAL, LARGE = 1285, 20_000
USUAL_ROUNDS, LARGE_ROUNDS = 10, 2
IDLE_SECONDS = 20
PAUSE_SECONDS = 1
"""Between probes, which must not become the load that they measure."""
LOAD = """
from pathlib import Path
from benchmarks import large
from triage.programs.models import Program
large.load_undecided(Program.objects.get(), Path({corpus!r}), {size})
"""
STACKER = "name = 'stack:1'"

Times = dict[str, list[float]]


class Backlog:
    """A served program in which everything waits."""

    def __init__(self, site: Installation, api: httpx.Client, further: Iterator[Row]) -> None:
        self.site, self.api, self.further = site, api, further
        server = site.processes[-1].pid
        self.stacker, self.matcher = (child_named(server, f"--queues={q}") for q in ("general", "matching"))

    def arrive(self) -> None:
        pour(self.site, fresh([next(self.further)]))

    def decide(self) -> None:
        [stack] = self.api.get("stacks/", params={"limit": 1}).json()["results"]
        verdict = {"into": stack["finding"]} if stack["finding"] else {"state": "accepted", "severity": "low"}
        self.api.post("stacks/decide/", json={"reports": stack["reports"]} | verdict).raise_for_status()

    def until_fresh(self, act: Callable[[], object]) -> tuple[float, float]:
        """Seconds by the clock, and of the stacker's and the matcher's CPU."""
        before = cpu_seconds(self.stacker) + cpu_seconds(self.matcher)
        with stopwatch() as seconds:
            act()
            first_stack(self.site, self.api)
        return seconds[0], cpu_seconds(self.stacker) + cpu_seconds(self.matcher) - before

    def show_changes(self, rounds: int, label: str, target: str) -> None:
        for what, act in (("A new report", self.arrive), ("A verdict", self.decide)):
            clock, cpu = zip(*(self.until_fresh(act) for _ in range(rounds)), strict=True)
            figures = f"median {median(clock):.1f} s, worst {max(clock):.1f} s"
            show(f"{what} to fresh stacks, {label}", figures, target)
            show("  In CPU time", f"median {median(cpu):.1f} s, worst {max(cpu):.1f} s")

    def hold_stacker(self, *, held: bool) -> None:
        """Take its lease, as another worker would, or each probe's report would start a run."""
        if held:
            wait_for(lambda: not self.stacking(), "the run to end")
        year = 2999 if held else 2000
        self.site.query(f"UPDATE findings_lease SET expires_at = '{year}-01-01 00:00:00' WHERE {STACKER}")

    def stacking(self) -> str:
        """Names the run that is under way, if any."""
        return self.site.query(f"SELECT holder FROM findings_lease WHERE {STACKER}")[0][0]

    def probe(self, times: Times) -> None:
        def timed(label: str, act: Callable[[], object]) -> None:
            with stopwatch() as seconds:
                act()
            times[label] += seconds

        def route() -> None:
            [(last,)] = self.site.query("SELECT max(id) FROM findings_report")
            timed("A webhook's acknowledgement", self.arrive)
            routed = f"SELECT 1 FROM findings_report WHERE id > {last} AND finding_id IS NOT NULL"
            wait_for(lambda: self.site.query(routed), "the report to be routed", 600)

        def get(path: str) -> None:
            self.site.http.get(f"/p/kiln/{path}", follow_redirects=True).raise_for_status()

        timed("From webhook to routed", route)
        timed("The queue", lambda: get("queue/?view=team"))
        timed("A stack's page", lambda: get(f"stacks/{USUAL}/"))
        time.sleep(PAUSE_SECONDS)

    def probe_idle(self, times: Times) -> None:
        until = time.monotonic() + IDLE_SECONDS
        while time.monotonic() < until:
            self.probe(times)


def _hindrance(backlog: Backlog, label: str) -> None:
    """Idle is measured before the run and after it, because a shared machine's speed drifts."""
    idle: Times = defaultdict(list)
    busy: Times = defaultdict(list)
    pages.sign_in(backlog.site)
    backlog.hold_stacker(held=True)
    backlog.probe(defaultdict(list))  # The first loads the matcher's index and the templates.
    backlog.probe_idle(idle)
    backlog.hold_stacker(held=False)
    run = wait_for(backlog.stacking, "a run to begin", 900)
    while backlog.stacking() == run:
        backlog.probe(busy)
    first_stack(backlog.site, backlog.api)
    backlog.hold_stacker(held=True)
    backlog.probe_idle(idle)
    backlog.hold_stacker(held=False)
    first_stack(backlog.site, backlog.api)
    for what, times in busy.items():
        show(f"{what}, {len(times)} during a run against {len(idle[what])} idle, {label}", "")
        for name, share in (("Median", 0.5), ("p95", 0.95)):
            during, without = percentile(times, share), percentile(idle[what], share)
            figures = f"{milliseconds(during)} against {milliseconds(without)}"
            show(f"  {name}", f"{figures}: {during / without:.1f} times")


def _usual(site: Installation, corpus: Path, label: str) -> None:
    rows = varied(corpus, USUAL + 1 + USUAL_ROUNDS)
    site.configure()
    ready(site)
    ingest(site, [next(rows) for _ in range(USUAL)])
    with site.api("lead") as api:
        backlog = Backlog(site, api, rows)
        first_stack(site, api)
        backlog.until_fresh(backlog.arrive)  # The first webhook loads its connector.
        backlog.show_changes(USUAL_ROUNDS, label, "5 s")


def _large(site: Installation, corpus: Path, label: str) -> None:
    site.configure()
    site.run("shell", "-c", LOAD.format(corpus=str(corpus), size=LARGE))
    on_file.store_features(site, site.folder / "features.sqlite3")
    with site.api("lead") as api:
        site.query("UPDATE programs_program SET stacked_version = index_version + backlog_version")
        ready(site)
        backlog = Backlog(site, api, varied(corpus, LARGE, start=LARGE))
        clock, cpu = backlog.until_fresh(
            lambda: site.query("UPDATE programs_program SET stacked_version = 0")
        )
        show(f"From no stacks to fresh ones, {label}", f"{clock:.0f} s, {cpu:.0f} s of CPU", "120 s")
        show("  The stacking worker's peak memory", f"{megabytes(backlog.stacker):.0f} MB", "1 GB")
        _hindrance(backlog, label)
        backlog.show_changes(LARGE_ROUNDS, label, "120 s")
        show("  The stacking worker's peak memory by now", f"{megabytes(backlog.stacker):.0f} MB", "1 GB")


def run(options: Namespace) -> None:
    for name in ways(options):
        for size, measure in ((USUAL, _usual), (LARGE, _large)):
            with installed(name) as way:
                measure(way.site, options.corpus, f"{size:,} waiting, {way.name}")
