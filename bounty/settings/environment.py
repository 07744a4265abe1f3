"""Reading variables, so that a bad one is refused by name, and the two that every module starts from."""

import os
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

from bounty.home import prepare_home

T = TypeVar("T")


def text(name: str, default: str = "") -> str:
    """A variable taken literally, where empty means unset."""
    return os.environ.get(name) or default


def listed(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def parsed(name: str, parse: Callable[[str], T], must: str, default: str = "") -> T:
    """The refusal never quotes the value, which may hold a password."""
    try:
        return parse(text(name, default))
    except (ValueError, KeyError, ImproperlyConfigured):
        raise ImproperlyConfigured(f"{name} must {must}") from None


def number(name: str, default: int, *, least: int = 1) -> int:
    def parse(value: str) -> int:
        if int(value) < least:
            raise ValueError
        return int(value)

    return parsed(name, parse, f"be a whole number, {least} or more", str(default))


def flag(name: str) -> bool:
    words = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
        ("0", "false", "no", "off"), False
    )
    return parsed(name, lambda value: words[value.lower()], "be 1 or 0", "0")


def address(value: str, *schemes: str) -> SplitResult:
    url = urlsplit(value)
    if url.scheme not in schemes or url.port == 0:  # Reading the port refuses one that is no number.
        raise ValueError
    return url


def _site(value: str) -> SplitResult:
    url = address(value.rstrip("/"), "http", "https")
    if not url.hostname or url.path or url.query or url.fragment:
        raise ValueError
    return url


HOME = prepare_home()
URL = parsed(
    "BOUNTY_URL", _site, "look like https://triage.example.com, with no path", "http://127.0.0.1:8000"
)
