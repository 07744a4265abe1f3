import fcntl
from contextlib import ExitStack, suppress

import pytest
from django.db import connection, transaction

from triage.concurrency import locks

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has many writers"),
]


class Clock:
    """Time passes only in sleep. `on_sleep` stands for what other processes do meanwhile."""

    now = 0.0
    on_sleep = staticmethod(lambda: None)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.on_sleep()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(locks, "time", clock := Clock())
    return clock


@pytest.fixture
def other_writer(settings):
    """Holds the writer's lock until it is closed."""
    with (settings.BOUNTY_HOME / "turn.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock


def write():
    with locks.queued_atomic():
        assert connection.in_atomic_block


def about(seconds):
    return pytest.approx(seconds, abs=2 * locks.POLL_SECONDS)


def test_a_writer_holds_back_only_while_a_webhook_waits_and_not_for_ever(clock):
    write()
    assert clock.now == 0

    with locks.webhook_priority():
        write()
    assert clock.now == about(locks.PATIENCE_SECONDS)


def test_a_webhook_goes_on_as_soon_as_the_writer_is_done(clock, other_writer):
    clock.on_sleep = lambda: clock.now > 0.4 and other_writer.close()

    with locks.webhook_priority():
        assert clock.now == about(0.4)


def test_a_writer_that_waited_for_another_lets_through_the_webhooks_that_came_meanwhile(clock, other_writer):
    def meanwhile():
        if clock.now > 0.4 and not other_writer.closed:
            other_writer.close()
            webhook.enter_context(locks.webhook_priority())

    clock.on_sleep = meanwhile
    with ExitStack() as webhook:
        write()
    assert clock.now == about(0.4 + locks.PATIENCE_SECONDS)


def test_a_stuck_writer_is_left_to_the_database(clock, other_writer):
    write()
    with locks.webhook_priority():
        assert clock.now == about(2 * locks.QUEUE_SECONDS)


def test_the_lock_is_kept_until_the_commit_or_the_failure(clock):
    with locks.queued_atomic():
        write()
        transaction.on_commit(write)
    with suppress(KeyError), locks.queued_atomic():
        raise KeyError
    write()
    assert clock.now == 0

    with locks.queued_atomic(), locks.webhook_priority():
        assert clock.now == about(locks.QUEUE_SECONDS)
