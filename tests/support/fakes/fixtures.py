import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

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


@pytest.fixture
def certificate(tmp_path):
    """TLS contexts for a server called localhost, and for a client that trusts it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(days=3650), now + timedelta(days=3650)
    )
    named = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    path = tmp_path / "both.pem"
    path.write_bytes(
        named.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(path)
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(path)
    return serving, trusting
