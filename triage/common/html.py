"""The text of an HTML message."""

import re
from html import unescape

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s<>/]*+)([^<>]*+)>|<![^<>]*+>")
_ADDRESS = re.compile(r"""(?i)\b(?:href|src)\s?=\s?["']?([^"'\s]+)""")
_BREAKS = {"br", "div", "p", "tr", "li", "pre", "table", "blockquote", "hr", *(f"h{n}" for n in range(1, 7))}
_SILENT = {
    "a",
    "b",
    "i",
    "u",
    "em",
    "strong",
    "span",
    "font",
    "code",
    "ul",
    "ol",
    "td",
    "th",
    "tbody",
    "thead",
}
_SILENT |= {"html", "head", "body", "meta", "o:p"}


def html_as_text(markup: str) -> str:
    """Layout goes, and links keep their addresses. Any other tag stays as text: it may be the payload."""

    def replace(tag: re.Match[str]) -> str:
        name, attributes = (tag[2] or "").lower(), tag[3] or ""
        if name not in _BREAKS | _SILENT or re.search(r"(?i)\bon[a-z]{1,30}\s?=", attributes):
            return "" if tag[0].lower().startswith("<!doctype") else tag[0]
        address = _ADDRESS.search(attributes)
        return "\n" if name in _BREAKS else f"({address[1]}) " if address else " " * (name in {"td", "th"})

    return re.sub(
        r"\n{3,}", "\n\n", unescape(re.sub(r"&#\d{10,}", "\ufffd", _TAG.sub(replace, markup)))
    ).strip()
