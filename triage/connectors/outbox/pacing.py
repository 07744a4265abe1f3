"""Staying within each service's rate limit, across workers."""

import time

from django.db.models import F
from django.db.models.functions import Greatest

from triage.connectors.outbox.models import Pace
from triage.connectors.remote import Rate


class Meter:
    """A leaky bucket in the database. A job starts if there is room, and pays for its requests after."""

    def __init__(self, rate: Rate, name: str) -> None:
        self.rate = rate
        self.key = rate.shared or name

    def has_room(self, *, sparing: bool = False) -> bool:
        """`sparing` leaves half of the burst to more urgent work."""
        pace, now = Pace.objects.filter(key=self.key).first(), time.time()
        room = (self.rate.burst - 1) * self.rate.interval / (2 if sparing else 1)
        return pace is None or (pace.paused_until <= now and pace.spent_until - now <= room)

    def pause_left(self) -> float:
        pace = Pace.objects.filter(key=self.key).first()
        return max(pace.paused_until - time.time(), 0) if pace else 0

    def charge(self, requests: int) -> None:
        if requests:
            self._update(spent_until=Greatest(F("spent_until"), time.time()) + requests * self.rate.interval)

    def pause(self, seconds: float) -> None:
        self._update(paused_until=Greatest(F("paused_until"), time.time() + seconds))

    def _update(self, **values: object) -> None:
        if not Pace.objects.filter(key=self.key).update(**values):
            Pace.objects.bulk_create([Pace(key=self.key)], ignore_conflicts=True)
            Pace.objects.filter(key=self.key).update(**values)
