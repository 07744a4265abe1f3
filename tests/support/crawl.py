"""Every page that a person can reach by following links."""

import re
from collections import deque
from html import unescape
from urllib.parse import parse_qs, urljoin, urlsplit

from django.urls import resolve


def links_in(html):
    return [unescape(address) for address in re.findall(r'<a\b[^>]*\bhref="([^"#]+)', html)]


def crawl(client, slug, *, queries=True):
    """One page for each view and set of query parameters, with its address. The palette's links count too."""
    root = f"/p/{slug}/"
    waiting, seen = deque([f"{root}queue/", f"{root}palette/"]), set()
    while waiting:
        address = waiting.popleft()
        parts = urlsplit(address)
        kind = resolve(parts.path).url_name, frozenset(parse_qs(parts.query))
        if kind in seen or "csv" in parts.query or (parts.query and not queries):
            continue
        seen.add(kind)
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        if "html" in response["Content-Type"]:
            yield address, response
            found = (urljoin(address, each) for each in links_in(response.text))
            waiting += [each for each in found if each.startswith(root)]
