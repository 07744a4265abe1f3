"""Which addresses we may connect to, and for how long."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from triage.connectors.http.errors import Refused, Unavailable, Unreachable

_NAT64 = ip_network("64:ff9b::/96")


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_public(text: str) -> bool:
    address = _unwrapped(text)
    special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return address.is_global and not special


def is_allowed(text: str) -> bool:
    """The operator has named a network that holds it."""
    return any(_unwrapped(text) in network for network in settings.BOUNTY_ALLOWED_NETWORKS)


def check_addresses(host: str, addresses: list[str], *, encrypted: bool) -> None:
    for address in addresses:
        if is_allowed(address):
            continue
        if not is_public(address):
            raise Refused(
                f"{host} is a private address. The operator can allow it in BOUNTY_ALLOWED_NETWORKS."
            )
        if not encrypted:
            raise Refused(f"{host} is on the Internet, so the connection must use TLS.")


def addresses_of(host: str, port: int, *, encrypted: bool) -> list[str]:
    """Resolve once and check. Connect to what this returns, as the name may next resolve otherwise."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable(f"The name {host} does not resolve.") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    check_addresses(host, addresses, encrypted=encrypted)
    return addresses


@cache
def tls() -> ssl.SSLContext:
    """Verifies names and certificates. SSL_CERT_FILE names another set of authorities."""
    return httpx.create_ssl_context()


@contextmanager
def deadline(seconds: float, host: str) -> Iterator[Callable[[socket.socket], None]]:
    """Cut the sockets given to the yielded function when time is up: a read timeout never ends a trickle."""
    watched: list[socket.socket] = []
    expired = threading.Event()

    def cut() -> None:
        expired.set()
        for twin in watched:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

    def watch(connection: socket.socket) -> None:
        watched.append(connection.dup())  # TLS takes the original over.
        if expired.is_set():
            cut()

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield watch
    except Exception:
        if not expired.is_set():
            raise
    finally:
        timer.cancel()
        for twin in watched:
            twin.close()
    if expired.is_set():
        raise Unavailable(f"{host} did not finish answering in {seconds:g} seconds.")
