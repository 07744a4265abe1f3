"""The invented reports, with the plainer duplicates that a real inbox would hold."""

import gzip
import json
import random
from datetime import datetime, timedelta
from typing import Any

from bounty.demo.stage import DATA, Demo
from triage.common.incoming import IncomingReport
from triage.findings.reports import report_store
from triage.workflows.matching import match_waiting
from triage.workflows.transaction import begin

Row = dict[str, Any]
COPIES = 45
OPENINGS = (
    "Hello team,",
    "Hi, I found the following while testing today.",
    "## Summary",
    "I hope that nobody has reported this yet.",
)
CLOSINGS = (
    "Thank you for looking into it.",
    "I can send a video if that helps.",
    "Is this eligible for a bounty?",
)
TITLES = ("{}", "[Security] {}", "{} (confirmed)", "Bug: {}")


def rows(demo: Demo) -> list[Row]:
    """In order of submission, the last a few minutes ago."""
    with gzip.open(DATA / "kiln.jsonl.gz", "rt", encoding="utf-8") as lines:
        found: list[Row] = [json.loads(line) for line in lines]
    shift = demo.end - timedelta(minutes=20) - datetime.fromisoformat(found[-1]["created_at"])
    for row in found:
        row["created_at"] = datetime.fromisoformat(row["created_at"]) + shift
    rng = random.Random(1)
    popular = rng.choices(found[:90], k=COPIES)
    found += [_retold(row, 1000 + number, found[-1]["created_at"], rng) for number, row in enumerate(popular)]
    return sorted(found, key=lambda row: row["created_at"])


def _retold(row: Row, number: int, latest: datetime, rng: random.Random) -> Row:
    """The same bug from someone else, as when two people ask the same tool."""
    paragraphs = row["body"].split("\n\n")
    kept = paragraphs[:-1] if len(paragraphs) > 3 else paragraphs
    row["family"] = row["family"] or f"noise-{row['id']}"
    return row | {
        "id": str(number),
        "title": rng.choice(TITLES).format(row["title"]),
        "body": "\n\n".join([rng.choice(OPENINGS), *kept, rng.choice(CLOSINGS)]),
        "reporter": f"r{rng.randrange(36, 60):04}",
        "created_at": row["created_at"] + (latest - row["created_at"]) * rng.random(),
    }


def arrive(demo: Demo, row: Row) -> None:
    incoming = IncomingReport(
        external_id=row["id"],
        title=row["title"],
        body=row["body"],
        reporter=row["reporter"],
        submitted_at=row["created_at"],
        severity=row.get("severity"),
        weakness=row.get("weakness"),
        asset=row.get("asset"),
    )
    with begin(demo.program.pk) as change:
        report, _ = report_store(change, incoming=incoming, platform="hackerone", source_name="hackerone")
    demo.families[row["family"] or f"noise-{row['id']}"].append(report.pk)
    match_waiting(demo.program.pk)
