"""What each factor of priority is worth on the contests, and what a flood of new accounts does to a queue."""

import os
import tempfile
from argparse import Namespace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django

from benchmarks.corpus import Row, judged, real, stream, streams
from benchmarks.figures import show
from benchmarks.freshness import first_stack
from benchmarks.sites import ingest, installed, ready

ACCOUNTS = 200


def flooded(contest: list[Row], texts: list[Row]) -> list[Row]:
    """The contest, ending now, with new accounts that each claim one critical spread evenly through it."""
    rows = list(contest)
    for number, text in enumerate(texts[:ACCOUNTS]):
        claim = {"id": f"flood-{number}", "reporter": f"new{number}", "severity": "critical", "family": None}
        rows.insert(number + number * len(contest) // ACCOUNTS, text | claim | {"asset": None})
    step, now = timedelta(days=6) / len(rows), datetime.now(UTC)
    return [row | {"created_at": (now - (len(rows) - n) * step).isoformat()} for n, row in enumerate(rows)]


def _served(label: str, rows: list[Row], quarter: int = 0) -> int:
    """Read the queue of a real installation. Returns the rows in its first quarter."""
    with installed("embedded") as way:
        site = way.site
        site.configure()
        ready(site)
        ingest(site, rows)
        by_id = {row["id"]: row for row in rows}
        reports = {line["report_id"]: by_id[line["external_id"]] for line in site.export()}
        with site.api("lead") as api:
            first_stack(site, api)
            queue, page = [], "stacks/"
            while page:
                listed = api.get(page).raise_for_status().json()
                queue += [[reports[pk] for pk in stack["reports"]] for stack in listed["results"]]
                page = listed["next"]
        [(alarms,)] = site.query("SELECT count(*) FROM deadlines_alarm")
    quarter = quarter or len(queue) // 4
    met = {row["family"] for stack in queue[:quarter] for row in stack if judged(row)}
    bugs = {row["family"] for row in rows if judged(row)}
    loud = sum(any(row["id"].startswith("flood-") for row in stack) for stack in queue[:quarter])
    show(f"{label}: valid bugs in the first {quarter} of {len(queue)} rows", f"{len(met)} of {len(bugs)}")
    show("  Those rows that are the flood's; alarms", f"{loud}; {alarms}")
    return quarter


def run(options: Namespace) -> None:
    splits = {name: streams(options.corpus / "contests" / name) for name in ("train", "dev")}
    if not all(splits.values()):
        raise SystemExit(f"{options.corpus} needs the folders contests/train and contests/dev.")
    with tempfile.TemporaryDirectory(prefix="bounty-bench-") as scratch:
        # The queue's order needs Django's models, though never a database.
        os.environ.update(DJANGO_SETTINGS_MODULE="bounty.settings", BOUNTY_HOME=scratch)
        django.setup()
        from benchmarks import ordering

        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, paths in splits.items():
            print(f"\n{name}: {len(paths)} contests")
            ordering.report([ordering.Backlog(path, folder) for path in paths])
    if options.only != "at-scale":
        contest, texts = (
            stream(splits["dev"][len(splits["dev"]) // 2]),
            real(options.corpus / "web" / "train"),
        )
        print(f"\n{contest[0]['program']}, served")
        quarter = _served("Alone", flooded(contest, []))
        _served(f"With {ACCOUNTS} new accounts", flooded(contest, texts), quarter)
