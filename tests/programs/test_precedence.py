import fcntl
from contextlib import ExitStack, suppress

import pytest
from django.db import connection, transaction

from triage.programs import precedence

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
    monkeypatch.setattr(precedence, "time", clock := Clock())
    return clock


@pytest.fixture
def other_writer(settings):
    """Holds the turn until it is closed."""
    with (settings.BOUNTY_HOME / "turn.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield turn


def write():
    with precedence.atomic_in_turn():
        assert connection.in_atomic_block


def about(seconds):
    return pytest.approx(seconds, abs=2 * precedence.POLL_SECONDS)


def test_a_writer_holds_back_only_while_a_webhook_waits_and_not_for_ever(clock):
    write()
    assert clock.now == 0

    with precedence.going_first():
        write()
    assert clock.now == about(precedence.PATIENCE_SECONDS)


def test_a_webhook_goes_on_as_soon_as_the_writer_is_done(clock, other_writer):
    clock.on_sleep = lambda: clock.now > 0.4 and other_writer.close()

    with precedence.going_first():
        assert clock.now == about(0.4)


def test_a_writer_that_waited_for_another_lets_through_the_webhooks_that_came_meanwhile(clock, other_writer):
    def meanwhile():
        if clock.now > 0.4 and not other_writer.closed:
            other_writer.close()
            webhook.enter_context(precedence.going_first())

    clock.on_sleep = meanwhile
    with ExitStack() as webhook:
        write()
    assert clock.now == about(0.4 + precedence.PATIENCE_SECONDS)


def test_a_stuck_writer_is_left_to_the_database(clock, other_writer):
    write()
    with precedence.going_first():
        assert clock.now == about(2 * precedence.QUEUE_SECONDS)


def test_the_turn_is_held_until_the_commit_or_the_failure(clock):
    with precedence.atomic_in_turn():
        write()
        transaction.on_commit(write)
    with suppress(KeyError), precedence.atomic_in_turn():
        raise KeyError
    write()
    assert clock.now == 0

    with precedence.atomic_in_turn(), precedence.going_first():
        assert clock.now == about(precedence.QUEUE_SECONDS)
