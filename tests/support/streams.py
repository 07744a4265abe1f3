"""Invented reports for floods."""

import random
from datetime import UTC, datetime, timedelta

from tests.support.words import unique_text

POISONS = ("This report breaks the matcher", "This report kills the matcher")


def flood(count, *, bugs):
    """Corpus rows that tell `bugs` different bugs, each word for word the same every time."""
    rng, start = random.Random(1), datetime(2026, 3, 2, tzinfo=UTC)
    return [
        {
            "id": str(1000 + number),
            "title": unique_text(f"title {number % bugs}", 6),
            "body": unique_text(number % bugs, 120),
            "reporter": f"researcher{number}",
            "severity": rng.choice(["low", "medium", "high"]),
            "created_at": (start + timedelta(minutes=number)).isoformat(),
        }
        for number in range(count)
    ]
