"""How quickly the desk answers in a large program, through the real web server."""

import httpx

from benchmarks.figures import milliseconds, percentile, show
from benchmarks.sites import stopwatch
from tests.support.installation import Installation

REQUESTS = 40
SIGN_IN = """
from django.test import Client
from triage.programs.models import User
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
    "Overview": ["overview/"],
    "Its forecast": ["overview/estimates/"],
    "Spending": ["dashboard/"],
    "Awards and the ledger": ["awards/", "ledger/"],
    "Activity": ["workload/"],
    "Deadlines and reporters": ["deadlines/", "reporters/"],
}


def sign_in(site: Installation) -> None:
    site.http.cookies["sessionid"] = site.run("shell", "-c", SIGN_IN).stdout.split()[-1]


def _timed(http: httpx.Client, paths: list[str]) -> list[float]:
    for path in paths[:8]:
        http.get(f"/p/kiln/{path}", follow_redirects=True).raise_for_status()
    times = []
    for number in range(REQUESTS):
        with stopwatch() as seconds:
            http.get(f"/p/kiln/{paths[number % len(paths)]}", follow_redirects=True).raise_for_status()
        times += seconds
    return times


def _show_all(http: httpx.Client, pages: dict[str, list[str]], name: str) -> None:
    for label, paths in pages.items():
        times = _timed(http, paths)
        figures = (
            f"median {milliseconds(percentile(times, 0.5))}, p95 {milliseconds(percentile(times, 0.95))}"
        )
        show(f"{label}, {name}", figures, "p95 300 ms")


def measure(site: Installation, name: str) -> None:
    def findings(order: str, count: int) -> list[str]:
        rows = site.query(f"SELECT id FROM findings_finding ORDER BY {order} LIMIT {count}")
        return [f"findings/{pk}/" for (pk,) in rows]

    sign_in(site)
    pages = LISTS | {
        "Finding": findings("priority DESC", REQUESTS),
        "Finding with the most reports": findings("report_count DESC", 5),
    }
    _show_all(site.http, pages, name)

    # Each query for a member outside an embargo must also leave out what that embargo hides.
    embargo = "UPDATE findings_finding SET embargoed = {} WHERE id = {}"
    [(least,)] = site.query("SELECT id FROM findings_finding ORDER BY report_count, priority, id LIMIT 1")
    site.query(embargo.format("true", least))
    try:
        _show_all(site.http, pages, f"outside an embargo, {name}")
    finally:
        site.query(embargo.format("false", least))
