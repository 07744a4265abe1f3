"""Counting requests across the web processes of one host.

The counts have a small file of their own, so that a flood of requests never queues for the main database.
"""

import logging
import math
import sqlite3
import time
from contextlib import closing

from django.conf import settings

logger = logging.getLogger(__name__)

_PREPARE = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS counter (key BLOB PRIMARY KEY, ends REAL NOT NULL, hits INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS counter_by_end ON counter (ends);
    BEGIN IMMEDIATE;
"""


def count(key: str, *, limit: int, seconds: int) -> int:
    """Count a request. Returns 0 if it is among the first `limit` of its period, else the seconds to wait.

    A request that cannot be counted, as on a full disk, is allowed.
    """
    now, name = time.time(), key.encode(errors="replace")
    try:
        with closing(sqlite3.connect(settings.BOUNTY_COUNTERS, timeout=2)) as database, database:
            database.executescript(_PREPARE)
            database.execute("DELETE FROM counter WHERE ends <= ?", [now])
            database.execute(
                "INSERT INTO counter VALUES (?, ?, 1) ON CONFLICT (key) DO UPDATE SET hits = hits + 1",
                [name, now + seconds],
            )
            ends, hits = database.execute("SELECT ends, hits FROM counter WHERE key = ?", [name]).fetchone()
    except sqlite3.DatabaseError as error:
        logger.warning("A request could not be counted (%s).", error)
        if not isinstance(error, sqlite3.OperationalError):  # Damaged by a power cut.
            settings.BOUNTY_COUNTERS.unlink(missing_ok=True)
        return 0
    return 0 if hits <= limit else math.ceil(ends - now)
