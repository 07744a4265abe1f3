"""A report's text as prose and blocks of code, each marked if it is the reporter's own work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

READ_LIMIT = 100_000
_FENCE = re.compile(r"[ \t>]{0,12}(`{3,}|~{3,})[ \t]*([^`\n]{0,200})$")
_HEADING = re.compile(r"\s{0,3}(#{1,6}\s*[^\n]{1,120}|\*\*[^\n]{1,80}\*\*:?|[A-Z][\w /&()-]{2,40}:)\s*$")
_OWN_TOPIC = re.compile(
    r"\bpocs?\b|proof.of.concept|exploit|reproduc|\brepro\b|\bsteps?\b|harness|attach|supporting|environment"
    r"|\bfix|patch|remed|mitigat|recommend|suggest|solution|propos|workaround",
    re.I,
)
_BODY_TOPIC = re.compile(r"summary|descript|detail|cause|analysis|vulnerab|affected|impact|location", re.I)


@dataclass(frozen=True)
class Block:
    text: str
    language: str | None
    """None for prose; empty for code whose fence names no language."""
    own: bool
    """It stands under a heading about the proof of concept or a proposed fix."""
    lead: str = ""
    """For code, the prose just before it."""


def blocks_of(body: str) -> Iterator[Block]:
    """Each line of prose, and each fenced block."""
    fence, language, own = "", "", False
    code: list[str] = []
    lead: list[str] = []
    for line in body[:READ_LIMIT].splitlines():
        mark = _FENCE.match(line)
        if fence and line.rstrip().endswith(fence):
            yield Block(
                "\n".join([*code, line.rstrip().rstrip(fence[0])]), language, own, "\n".join(lead[-2:])
            )
            fence, lead = "", []
        elif fence:
            code.append(line)
        elif mark:
            fence, language, code = mark[1], mark[2].strip().lower(), []
        elif line.strip():
            if _HEADING.match(line):
                # A small heading inside the proof of concept, such as "Server", does not end it.
                own = bool(_OWN_TOPIC.search(line)) or (own and not _BODY_TOPIC.search(line))
            lead.append(line)
            yield Block(line, None, own)
    if fence:
        yield Block("\n".join(code), language, own, "\n".join(lead[-2:]))
