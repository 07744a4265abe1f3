"""The guard as a pure function: nothing here resolves a name or opens a connection."""

from ipaddress import ip_network

import pytest

from triage.connectors.http.addresses import check_addresses
from triage.connectors.http.errors import Refused

PUBLIC = "93.184.215.14"
PRIVATE = (
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.10.10 100.64.0.1 224.0.0.1 255.255.255.255 "
    "::1 :: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 "
    "::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
)


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_private_address_is_refused_even_beside_a_public_one(address):
    with pytest.raises(Refused, match="BOUNTY_ALLOWED_NETWORKS"):
        check_addresses("service.example", [PUBLIC, address], encrypted=True)


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f:cb07::1", f"64:ff9b::{PUBLIC}"])
def test_a_public_address_takes_tls(address):
    check_addresses("service.example", [address], encrypted=True)
    with pytest.raises(Refused, match="TLS"):
        check_addresses("service.example", [address], encrypted=False)


def test_the_operator_allows_only_the_networks_named(settings):
    settings.BOUNTY_ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
    check_addresses("jira.example", ["10.1.2.3"], encrypted=False)
    with pytest.raises(Refused):
        check_addresses("jira.example", ["10.2.2.3"], encrypted=True)
