import pytest

from triage.dedup.fingerprints import fingerprints, normal_route
from triage.dedup.text import split
from triage.dedup.types import Document


def found(kind, body, **fields):
    report = Document("1", "A report", body, **fields)
    return {mark.value for mark in fingerprints(report, split(report)) if mark.kind == kind}


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("/api/v2/Invoices/8841/pdf/", "/invoices/*/pdf"),
        ("/invoices/{id}/pdf", "/invoices/*/pdf"),
        ("/invoices/:invoice_id/pdf.json", "/invoices/*/pdf"),
        ("/invoices/3f2b8c1e-77aa-4c1d-9e0f-0a1b2c3d4e5f/pdf", "/invoices/*/pdf"),
        ("/files/../../etc/passwd", "/files"),
        ("/api/v1/", ""),
    ],
)
def test_a_route_loses_its_ids(path, route):
    assert normal_route(path) == route


@pytest.mark.parametrize(
    ("kind", "body", "values"),
    [
        ("host", "See https://www.Shop.example/cart and https://owasp.org/Top10", {"shop.example"}),
        ("route", "POST /api/v1/users/42/avatar HTTP/1.1", {"/users/*/avatar"}),
        ("route", "It reads /etc/passwd and/or more", set()),
        ("method", "Send a DELETE, not a get", {"DELETE"}),
        ("parameter", "The `redirect_uri` parameter, as in /go?userId=4", {"redirecturi", "userid"}),
        ("operation", "mutation Go { deleteProject(id: 4) { ok } }", {"deleteproject"}),
        ("file", "https://git.example/x/blob/main/src/Vault.sol#L10-L14", {"vault.sol"}),
        ("line", "In lib/url.c:120 and `Vault.sol` line 9", {"url.c:120-120", "vault.sol:9-9"}),
        ("function", "It calls parse_host() and then getUser", {"parsehost", "getuser"}),
        ("frame", "#0 0x4a1 in memcpy a.c:1\n#1 0x4b2 in read_tag tag.c:88", {"readtag"}),
        ("frame", "  at com.shop.Cart.total(Cart.java:31)", {"total"}),
        ("frame", 'File "app/views.py", line 4, in upload', {"upload"}),
        ("advisory", "Like cve-2021-44228.", {"CVE-2021-44228"}),
    ],
)
def test_what_triagers_compare_is_found(kind, body, values):
    assert found(kind, body) == values


@pytest.mark.parametrize("name", ["IDOR", "BOLA", "a missing ownership check", "CWE-639"])
def test_names_of_one_weakness_are_one_thing(name):
    assert found("weakness", f"This is {name}.") == {"Broken access control"}
    assert found("weakness", "", weakness=name) == {"Broken access control"}


def test_forms_pasted_headers_and_tool_output_are_not_wording():
    body = "## Summary\nIt leaks.\nUser-Agent: Mozilla\n```\nrun()\nShadow byte legend\n```"
    body += "\n## Recommendation\nStop it."
    parts = split(Document("1", "", body))
    assert (parts.prose, parts.code, parts.fix) == ("It leaks.", "run()", "Stop it.")
