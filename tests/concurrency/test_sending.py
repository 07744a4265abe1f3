import time
from types import SimpleNamespace

import pytest

from triage.concurrency import tasks

HOUR = 3600


@pytest.fixture
def sent(monkeypatch):
    messages = []
    app = SimpleNamespace(send_task=lambda *message, **options: messages.append((*message, options)))
    monkeypatch.setattr(tasks, "current_app", app)
    return messages


def of(sent, task):
    """Earlier tests' messages may still be going out."""
    return [message[1:] for message in sent if message[0] == task]


def test_a_repeat_waits_for_the_pause_and_holds_up_no_other_call(sent):
    sender = tasks._Sender()
    for program_id in (1, 1, 1, 2):
        sender.add(("test", (program_id,)))
        sender.send(pause=HOUR)
    assert [ids for ids, *_ in of(sent, "test")] == [(1,), (2,)]
    sender.send(pause=0)
    assert [ids for ids, *_ in of(sent, "test")] == [(1,), (2,), (1,)]


def test_a_message_says_when_it_was_sent_and_expires(sent):
    sender, before = tasks._Sender(), time.time()
    sender.add(("test", ()))
    sender.send(pause=0)
    [(_, keywords, options)] = of(sent, "test")
    assert keywords["rung_at"] >= before
    assert options["expires"] == tasks.EXPIRY_SECONDS
