"""What two reports share and what differs, for a person to read."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from triage.dedup.types import Document


@dataclass(frozen=True)
class Item:
    """One fact. `in_a` and `in_b` are the literal strings to mark in each report's title and body."""

    kind: str
    label: str
    value: str
    in_a: list[str]
    in_b: list[str]


@dataclass(frozen=True)
class Evidence:
    shared: list[Item]
    only_a: list[Item]
    only_b: list[Item]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def _routes(document: Document) -> set[str]:
    return set(re.findall(r"(?:/[\w-]{1,40}){2,8}", f"{document.title}\n{document.body[:50_000]}"))


def compare(a: Document, b: Document) -> Evidence:
    left, right = _routes(a), _routes(b)
    return Evidence(
        shared=[Item("route", "Route", r, [r], [r]) for r in sorted(left & right)],
        only_a=[Item("route", "Route", r, [r], []) for r in sorted(left - right)],
        only_b=[Item("route", "Route", r, [], [r]) for r in sorted(right - left)],
    )


def changes_substance(before: Document, after: Document) -> bool:
    old, new = (set(re.findall(r"\w+", f"{d.title} {d.body}".lower())) for d in (before, after))
    return len(old & new) < 0.3 * len(old | new)
