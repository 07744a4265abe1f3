"""Counting requests across the web processes of one host."""

import hashlib
import logging
import math
import time
from contextlib import suppress

from django.conf import settings
from django.core.cache import caches
from django.core.files import locks

logger = logging.getLogger(__name__)


def count(key: str, *, limit: int, seconds: int) -> int:
    """Count a request. Returns 0 if it is among the first `limit` of its period, else the seconds to wait.

    A request that cannot be counted, as on a full disk, is allowed.
    """
    now, name = time.time(), hashlib.sha256(key.encode(errors="replace")).hexdigest()
    try:
        with (settings.BOUNTY_HOME / "throttle.lock").open("a") as lock:
            locks.lock(lock, locks.LOCK_EX)  # The file cache has no atomic increment.
            ends, hits = caches["throttle"].get(name, (now + seconds, 0))
            if hits >= limit:
                return math.ceil(ends - now)
            caches["throttle"].set(name, (ends, hits + 1), ends - now)
    except Exception as error:  # An entry that a power cut damaged can raise anything.
        logger.warning("A request could not be counted (%s).", error)
        with suppress(OSError):
            caches["throttle"].delete(name)
    return 0
