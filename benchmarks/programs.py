"""Several programs: whether a second matcher doubles the rate, and whether a flood holds up a neighbour."""

import random
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from statistics import median

from benchmarks.corpus import Row, varied
from benchmarks.figures import show
from benchmarks.sites import fresh, ingest, installed, pour, ready, stopwatch, ways
from tests.support.installation import Installation
from tests.support.servers import wait_for

EACH = 1285
ROUNDS = 3
"""One matcher and two take turns, because a shared machine's speed drifts from minute to minute."""
WATCHED_SECONDS = 50
ALIVE_SECONDS = 45
"""After this long without a heartbeat, pages say that a worker is not running."""
SLUGS = ("kiln", "forge")


def _rate(rows: list[Row], matchers: int) -> float:
    """Reports routed per second, from the first to the last, with both programs stored beforehand."""
    with installed("at-scale") as way:
        site = way.site
        for slug in SLUGS:
            site.configure(slug)
            ingest(site, rows, slug)
        site.serve("--only", "worker", "--matchers", str(matchers))
        site.wait_until_routed(2 * EACH, seconds=1800)
        [(seconds,)] = site.query(
            "SELECT extract(epoch FROM max(linked_at) - min(linked_at)) FROM findings_report"
        )
        return 2 * EACH / float(seconds)


def _scaling(rows: list[Row]) -> None:
    ratios = []
    for _ in range(ROUNDS):
        one, two = _rate(rows, 1), _rate(rows, 2)
        ratios.append(two / one)
        show(f"Two matchers on two programs: {two:.0f} a second against {one:.0f}", f"{two / one:.2f}")
    show(f"The median of {ROUNDS} rounds", f"{median(ratios):.2f}", "1.6")


def _live(site: Installation, row: Row, number: int) -> None:
    pour(site, [row], "forge")
    routed = "SELECT count(finding_id) FROM findings_report WHERE program_id = 2"
    wait_for(lambda: site.query(routed) == [(number,)], "the live report")


def _neighbour(
    name: str, rows: list[Row], what: str, load: Callable[[Installation, list[Row]], None]
) -> None:
    """Live reports go to the second program while the first is loaded, and on while it is far behind."""
    with installed(name) as way, ThreadPoolExecutor(1) as pool:
        site = way.site
        for slug in SLUGS:
            site.configure(slug)
        ready(site)
        busy = pool.submit(load, site, rows)
        wait_for(lambda: busy.done() or site.routed() > 0, "the first to be routed")
        waits: list[float] = []
        silences, until = [], time.monotonic() + WATCHED_SECONDS
        while time.monotonic() < until or not busy.done():
            time.sleep(random.uniform(0, 1))  # Or each would arrive just as the neighbour's turn begins.
            with stopwatch() as seconds:
                _live(site, rows[len(waits)], len(waits) + 1)
            waits += seconds
            silences.append(_longest_silence(site))
        busy.result()
        behind = len(rows) + len(waits) - site.routed()
        label = f"beside a {what} of {len(rows):,}, {way.name}"
        show(
            f"{len(waits)} live reports {label} ({behind:,} still to do)",
            f"median {median(waits):.1f} s, worst {max(waits):.1f} s",
        )
        show(f"The oldest heartbeat {label}", f"{max(silences):.0f} s", f"under {ALIVE_SECONDS} s")


def _longest_silence(site: Installation) -> float:
    [(first,)] = site.query("SELECT min(expires_at) FROM findings_lease WHERE name LIKE 'worker:%'")
    expires = datetime.fromisoformat(str(first))
    return ALIVE_SECONDS - (expires.replace(tzinfo=expires.tzinfo or UTC).timestamp() - time.time())


def run(options: Namespace) -> None:
    rows = fresh(list(varied(options.corpus, 4 * EACH)))
    if options.only != "embedded":
        _scaling(rows[:EACH])
    for name in ways(options):
        for what, load in (("flood", pour), ("backfill", ingest)):
            _neighbour(name, rows, what, load)
