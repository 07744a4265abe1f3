import gc
from importlib import import_module, reload

import pytest
from celery.signals import celeryd_after_setup
from django.urls import clear_url_caches, get_resolver

STARTS = {
    "worker": lambda: celeryd_after_setup.send(sender="worker", instance=None),
    "web server": lambda: reload(import_module("bounty.wsgi")),
}


@pytest.mark.parametrize("process", STARTS)
def test_the_urls_are_loaded_before_the_first_piece_of_work(process, monkeypatch):
    monkeypatch.setattr(gc, "freeze", lambda: None)
    clear_url_caches()
    STARTS[process]()
    assert "url_patterns" in vars(get_resolver())
