"""Several programs: whether a second matcher doubles the rate, and whether a flood holds up a neighbour."""

import json
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.corpus import Row, varied
from benchmarks.figures import show
from benchmarks.sites import fresh, installed, pour, ready, stopwatch, ways
from tests.support.installation import Installation
from tests.support.servers import wait_for

EACH = 1285
LIVE = 10
SLUGS = ("kiln", "forge")


def _file(site: Installation, rows: list[Row]) -> str:
    path = site.folder / "reports.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def _rate(rows: list[Row], matchers: int) -> float:
    """Reports routed per second, from the first to the last, with both programs stored beforehand."""
    with installed("at-scale") as way:
        site = way.site
        for slug in SLUGS:
            site.configure(slug)
            site.run("ingest", _file(site, rows), "--program", slug)
        site.serve("--only", "worker", "--matchers", str(matchers))
        site.wait_until_routed(2 * EACH, seconds=1800)
        [(seconds,)] = site.query(
            "SELECT extract(epoch FROM max(linked_at) - min(linked_at)) FROM findings_report"
        )
        return 2 * EACH / float(seconds)


def _neighbour(name: str, rows: list[Row]) -> None:
    with installed(name) as way, ThreadPoolExecutor(2) as pool:
        site = way.site
        for slug in SLUGS:
            site.configure(slug)
        ready(site)
        busy = [
            pool.submit(pour, site, rows[:EACH]),
            pool.submit(site.run, "ingest", _file(site, rows[EACH:]), "--program", "kiln"),
        ]
        wait_for(lambda: site.routed() > 20, "the flood")
        routed = "SELECT count(finding_id) FROM findings_report WHERE program_id = 2"
        waits = []
        for number, row in enumerate(rows[:LIVE], 1):
            with stopwatch() as seconds:
                site.deliver(row, "forge")
                wait_for(lambda number=number: site.query(routed) == [(number,)], "the live report")
            waits += seconds
        behind = len(rows) + LIVE - site.routed()
        show(
            f"A live report beside another program's flood and import ({behind} still to do), {way.name}",
            f"median {median(waits):.1f} s, worst {max(waits):.1f} s",
        )
        for job in busy:
            job.result()


def run(options: Namespace) -> None:
    rows = fresh(list(varied(options.corpus, 4 * EACH)))
    if options.only != "embedded":
        one, two = _rate(rows[:EACH], 1), _rate(rows[:EACH], 2)
        show(f"Two matchers on two programs: {two:.0f} a second against {one:.0f}", f"{two / one:.2f}", "1.6")
    for name in ways(options):
        _neighbour(name, rows)
