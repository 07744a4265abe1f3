import pytest

from triage.findings.routing.assets import infer_asset

API, APP, SITES, ADMIN, VAULT, KERNEL = range(1, 7)
PATTERNS = {
    API: ["api.kiln.example", "/v1/"],
    APP: ["https://app.kiln.example/"],
    SITES: ["*.kiln.example"],
    ADMIN: ["app.kiln.example/admin"],
    VAULT: ["Smart contracts", "Vault.sol"],
    KERNEL: ["net/ipv4/*.c"],
}


@pytest.mark.parametrize(
    ("report", "asset"),
    [
        ({"body": "GET https://api.kiln.example/users?id=2"}, API),
        ({"body": "Host: API.Kiln.Example:8443"}, API),
        ({"body": "It is on app.kiln.example."}, APP),
        ({"body": "[here](https://app.kiln.example/admin/users)"}, ADMIN),
        ({"body": "https://app.kiln.example/administrator"}, APP),
        ({"body": "blog.kiln.example is stale"}, SITES),
        ({"body": "POST `/v1/teams/7`"}, API),
        ({"body": "POST /v10/teams"}, None),
        ({"body": "see contracts/core/Vault.sol:88"}, VAULT),
        ({"body": "in Vault.sol, line 3"}, VAULT),
        ({"body": "linux/net/ipv4/tcp_input.c:4410"}, KERNEL),
        ({"body": "https://api.kiln.example.evil.test/ and notkiln.example"}, None),
        ({"body": "write to security@api.kiln.example"}, None),
        ({"body": "api.kiln.example and app.kiln.example"}, None),  # A tie
        ({"title": "XSS on app.kiln.example", "body": "api.kiln.example, api.kiln.example/x"}, APP),
        ({"claimed": "https://app.kiln.example/x", "title": "api.kiln.example"}, APP),
        ({"claimed": "Other", "title": "api.kiln.example"}, API),
        ({"body": "a." * 500_000}, None),
        ({}, None),
    ],
    ids=lambda value: str(value)[:50],
)
def test_worked_inferences(report, asset):
    found = infer_asset(PATTERNS, **report)
    assert (found and found.asset_id) == asset
