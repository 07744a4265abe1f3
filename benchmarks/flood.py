"""Two weeks of reports at once: from the first webhook to the last report routed."""

from argparse import Namespace

from benchmarks.corpus import varied
from benchmarks.figures import show
from benchmarks.sites import fresh, installed, pour, ready, stopwatch, ways

REPORTS = 1285


def run(options: Namespace) -> None:
    rows = fresh(list(varied(options.corpus, REPORTS)))
    for name in ways(options):
        with installed(name) as way:
            way.site.configure()
            ready(way.site)
            with stopwatch() as seconds:
                pour(way.site, rows)
                way.site.wait_until_routed(REPORTS, seconds=900)
            findings = len({line["finding"] for line in way.site.export()})
            show(f"{REPORTS} reports into {findings} findings, {way.name}", f"{seconds[0]:.1f} s", "60 s")
