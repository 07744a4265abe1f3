"""Fresh installations to measure, in each way of running."""

import json
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.corpus import Row
from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis, wait_for

WAYS = {"embedded": "SQLite", "at-scale": "PostgreSQL and Redis"}


@dataclass
class Way:
    name: str
    site: Installation
    postgres: Postgres | None = None
    redis: Redis | None = None


@contextmanager
def installed(way: str, kept: Path | None = None) -> Iterator[Way]:
    """In a folder that is removed afterwards, unless one is given to be `kept`."""
    with ExitStack() as stack:
        folder = kept or stack.enter_context(tempfile.TemporaryDirectory(prefix="bounty-bench-"))
        if way == "embedded":
            made = Way(WAYS[way], Installation(folder))
        else:
            postgres = stack.enter_context(Postgres(durable=True, kept=kept and kept / "postgres"))
            redis = stack.enter_context(Redis())
            site = Installation(folder, database_url=postgres.url(), redis_url=redis.url())
            made = Way(WAYS[way], site, postgres, redis)
        stack.enter_context(made.site)
        yield made


def ways(options: Namespace) -> list[str]:
    return [options.only] if options.only else list(WAYS)


def ready(site: Installation, *arguments: str) -> None:
    """Serve, and wait until every worker has answered."""
    site.query("DELETE FROM findings_lease")
    site.serve(*arguments)
    wait_for(
        lambda: len(site.query("SELECT 1 FROM findings_lease WHERE name LIKE 'worker:%'")) == 3, "workers"
    )


def pour(site: Installation, rows: Sequence[Row], slug: str = "kiln") -> None:
    """Send webhooks as fast as four connections allow."""
    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(lambda row: site.deliver(row, slug), rows))
    if statuses != {202}:
        raise SystemExit(f"Webhooks were answered with {statuses}:\n{site.log.read_text()}")


def ingest(site: Installation, rows: Sequence[Row], slug: str = "kiln") -> None:
    """Store them from a file, without their labels, and leave the rest to the workers."""
    unlabelled = ({key: value for key, value in row.items() if key != "family"} for row in rows)
    path = site.folder / "reports.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in unlabelled))
    site.run("ingest", path, "--program", slug)


def fresh(rows: Sequence[Row]) -> list[Row]:
    """As if submitted just now."""
    return [row | {"created_at": datetime.now(UTC).isoformat()} for row in rows]


@contextmanager
def stopwatch() -> Iterator[list[float]]:
    """The list holds the block's seconds once it has ended."""
    seconds, started = [], time.perf_counter()
    yield seconds
    seconds.append(time.perf_counter() - started)
