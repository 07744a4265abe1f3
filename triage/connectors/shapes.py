"""Reading JSON whose shape the other side controls."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from triage.common.dates import Dates
from triage.common.errors import BadInput

MAX_NESTING = 100
TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} deep, the limit"
DECODER = json.JSONDecoder(strict=False)


class Node:
    """A place in a document. Stepping to what is missing, or through the wrong type, gives an empty one."""

    __slots__ = ("name", "value")

    def __init__(self, value: Any, name: str = "") -> None:
        self.value, self.name = value, name

    def __getitem__(self, path: str) -> "Node":
        value = self.value
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return Node(value, key)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __iter__(self) -> Iterator["Node"]:
        return (Node(item, self.name) for item in (self.value if isinstance(self.value, list) else ()))

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        """A string or a number as text, and anything else as nothing."""
        if isinstance(self.value, bool) or not isinstance(self.value, str | int | float):
            return ""
        whole = isinstance(self.value, float) and self.value.is_integer() and abs(self.value) < 2**53
        return str(int(self.value) if whole else self.value)

    @property
    def prose(self) -> str | None:
        """Text that must not be lost for having the wrong type. None if it is null or missing."""
        if isinstance(self.value, bool | list | dict):
            raise BadInput(f"{self.name} must be text")
        return None if self.value is None else self.text

    @property
    def required(self) -> str:
        if text := (self.prose or "").strip():
            return text
        raise BadInput(f"it has no {self.name}")

    @property
    def number(self) -> int | None:
        text = self.text.strip()
        return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None

    def date(self, dates: Dates) -> datetime | None:
        """A date that matters: one that cannot be read is refused."""
        text = self.prose
        try:
            return dates.read(text)
        except BadInput as error:
            raise BadInput(f"{self.name}: {error}") from error

    @property
    def moment(self) -> datetime | None:
        """A date that we can do without."""
        with suppress(BadInput):
            return Dates().read(self.text)
        return None


def latest(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)


def nesting_check(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            item
            for parent in level
            if isinstance(parent, dict | list)
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(item, dict | list)
        ]
        if not level:
            return
    raise BadInput(TOO_DEEP)


def json_cause(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON: a number is too long"


def load(text: str) -> Node:
    try:
        value = DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(json_cause(error)) from error
    nesting_check(value)
    return Node(value)
