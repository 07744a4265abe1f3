from unittest.mock import Mock

import pytest
from django.db import connection

from triage.programs import precedence


@pytest.mark.django_db(transaction=True)
def test_on_sqlite_a_writer_holds_back_only_while_a_webhook_waits(monkeypatch):
    monkeypatch.setattr(precedence, "time", clock := Mock())
    clock.monotonic.side_effect = lambda: clock.sleep.call_count * precedence.PATIENCE_SECONDS / 2

    precedence.give_way()
    assert clock.sleep.call_count == 0

    with precedence.going_first():
        precedence.give_way()
    assert clock.sleep.call_count == (2 if connection.vendor == "sqlite" else 0)
