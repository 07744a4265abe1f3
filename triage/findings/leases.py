"""Named locks in the database, timed by the database's clock so that hosts need not agree."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models.functions import Now

from triage.findings.models import Lease

LEASE_SECONDS = 8


class Held:
    """A lease that this process holds."""

    def __init__(self, name: str, seconds: float) -> None:
        self.name = name
        self.holder = uuid.uuid4().hex
        self.inherited = False
        """The previous holder died or stalled, rather than letting go."""
        self._length = timedelta(seconds=seconds)
        self._renewed = time.monotonic()

    def take(self) -> bool:
        rows = Lease.objects.filter(name=self.name)
        if not rows.exists():
            Lease.objects.bulk_create([Lease(name=self.name, expires_at=Now())], ignore_conflicts=True)
        previous = rows.filter(expires_at__lte=Now()).values_list("holder", flat=True).first()
        if previous is None:
            return False
        self.inherited = bool(previous)
        free = rows.filter(holder=previous, expires_at__lte=Now())
        return bool(free.update(holder=self.holder, expires_at=Now() + self._length))

    def keep(self) -> bool:
        """Extend the lease if it is due. False means that someone else has taken it."""
        if time.monotonic() - self._renewed < self._length.total_seconds() / 4:
            return True
        kept = Lease.objects.filter(name=self.name, holder=self.holder).update(
            expires_at=Now() + self._length
        )
        if kept:
            self._renewed = time.monotonic()
        return bool(kept)

    def release(self) -> None:
        Lease.objects.filter(name=self.name, holder=self.holder).update(holder="", expires_at=Now())


@contextmanager
def hold(name: str, seconds: float = LEASE_SECONDS) -> Iterator[Held | None]:
    """Yield the lease, or None if another process has it. Call `keep()` between steps."""
    lease = Held(name, seconds)
    if not lease.take():
        yield None
        return
    try:
        yield lease
    finally:
        lease.release()


def beat(name: str, seconds: float) -> None:
    """Say that `name` is alive, and will be for `seconds`."""
    alive = Lease(name=name, holder="alive", expires_at=Now() + timedelta(seconds=seconds))
    Lease.objects.bulk_create(
        [alive], update_conflicts=True, update_fields=["expires_at"], unique_fields=["name"]
    )
