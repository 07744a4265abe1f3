import socket
from ipaddress import ip_network

import pytest

from tests.support.fakes.wiring import Wiring


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """A test that would reach a real service fails before it resolves the name."""
    resolve = socket.getaddrinfo

    def local_only(host, *args, **kwargs):
        if host not in {None, "127.0.0.1", "localhost", "::1"}:
            pytest.fail(f"The test tried to reach {host}.")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)


@pytest.fixture
def serve(settings):
    """`serve(FakeClass)` starts one, and allows loopback as an operator would."""
    settings.BOUNTY_ALLOWED_NETWORKS = [ip_network("127.0.0.1"), ip_network("::1")]
    started = []

    def start(kind, *args, **kwargs):
        started.append(kind(*args, **kwargs))
        return started[-1]

    yield start
    for fake in started:
        fake.close()


@pytest.fixture
def wired(kiln, serve, time_machine):
    return Wiring(kiln, serve, time_machine)
