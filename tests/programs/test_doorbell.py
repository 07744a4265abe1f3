import time
from types import SimpleNamespace

import pytest

from triage.programs import doorbell

HOUR = 3600


@pytest.fixture
def sent(monkeypatch):
    messages = []
    app = SimpleNamespace(send_task=lambda *message, **options: messages.append((*message, options)))
    monkeypatch.setattr(doorbell, "current_app", app)
    return messages


def of(sent, task):
    """Earlier tests' rings may still be going out."""
    return [message[1:] for message in sent if message[0] == task]


def test_a_repeat_waits_for_the_pause_and_holds_up_no_other_ring(sent):
    ringer = doorbell._Ringer()
    for program_id in (1, 1, 1, 2):
        ringer.add(("test", (program_id,)))
        ringer.send(pause=HOUR)
    assert [ids for ids, *_ in of(sent, "test")] == [(1,), (2,)]
    ringer.send(pause=0)
    assert [ids for ids, *_ in of(sent, "test")] == [(1,), (2,), (1,)]


def test_a_ring_says_when_it_was_sent_and_expires(sent):
    ringer, before = doorbell._Ringer(), time.time()
    ringer.add(("test", ()))
    ringer.send(pause=0)
    [(_, keywords, options)] = of(sent, "test")
    assert keywords["rung_at"] >= before
    assert options["expires"] == doorbell.EXPIRY_SECONDS
