"""How quickly the desk answers in a large program, through the real web server."""

from argparse import Namespace

import httpx

from benchmarks.figures import milliseconds, percentile, show
from benchmarks.sites import installed, stopwatch, ways
from tests.support.installation import Installation

REQUESTS = 40
PREPARE = """
from pathlib import Path
from django.test import Client
from benchmarks.large import load
from triage.programs.models import Program, User
load(Program.objects.get(), Path({corpus!r}), {size})
client = Client()
client.force_login(User.objects.get(username="lead"))
print(client.session.session_key)
"""
LISTS = {
    "Queue": [f"queue/?view={view}" for view in ("mine", "team", "accepted", "closed", "all")],
    "Queue, filtered or sorted": [
        f"queue/?view=team&{query}"
        for query in ("severity=high", "has=links", "has=overdue", "sort=due", "sort=severity", "page=20")
    ],
    "Search for a name or a path": [
        f"queue/?q={text}" for text in ("/v1/teams", "ownerId", "tcp_input.c", "latestRoundData", "F-120")
    ],
    "Search for common words": [
        f"queue/?q={text}" for text in ("reentrancy", "price oracle", "xss", "function", "the user")
    ],
    "Search for a quoted phrase": [f'queue/?q="{text}"' for text in ("stale price", "open redirect")],
    "Reports": ["reports/", "reports/?q=overflow", "reports/?kind=automatic"],
    "Check links": ["sweep/?scope=team", "sweep/?scope=mine&skip=5"],
}


def _timed(http: httpx.Client, paths: list[str]) -> list[float]:
    for path in paths[:8]:
        http.get(f"/p/kiln/{path}").raise_for_status()
    times = []
    for number in range(REQUESTS):
        with stopwatch() as seconds:
            http.get(f"/p/kiln/{paths[number % len(paths)]}").raise_for_status()
        times += seconds
    return times


def measure(site: Installation, name: str) -> None:
    def findings(order: str, count: int) -> list[str]:
        rows = site.query(f"SELECT id FROM findings_finding ORDER BY {order} LIMIT {count}")
        return [f"findings/{pk}/" for (pk,) in rows]

    pages = LISTS | {
        "Finding": findings("priority DESC", REQUESTS),
        "Finding with the most reports": findings("report_count DESC", 5),
    }
    for label, paths in pages.items():
        times = _timed(site.http, paths)
        figures = (
            f"median {milliseconds(percentile(times, 0.5))}, p95 {milliseconds(percentile(times, 0.95))}"
        )
        show(f"{label}, {name}", figures, "p95 300 ms")


def run(options: Namespace) -> None:
    for name in ways(options):
        with installed(name) as way:
            site = way.site
            site.configure("kiln")
            done = site.run("shell", "-c", PREPARE.format(corpus=str(options.corpus), size=options.size))
            site.http.cookies["sessionid"] = done.stdout.split()[-1]
            site.serve("--only", "web")
            measure(site, way.name)
