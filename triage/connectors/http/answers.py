"""Reading what a service answered."""

import json
import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from triage.connectors.http.errors import Unavailable

DEFAULT_WAIT = 60
LONGEST_WAIT = 6 * 3600


@dataclass(frozen=True)
class Answer:
    host: str
    status: int
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    body: bytes = b""

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise Unavailable(f"{self.host} answered with something that is not JSON.") from None

    def get(self, *path: str | int) -> Any:
        """A value in the body, or None. For replies to writes, which succeeded whatever they say."""
        try:
            return dig(self.json(), *path)
        except Unavailable:
            return None

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("content-type", "") or self.body.lstrip().startswith(b"<")

    @property
    def next_link(self) -> str:
        links = httpx.Response(self.status, headers={"link": self.headers.get("link", "")}).links
        return links.get("next", {}).get("url", "")

    @property
    def wait(self) -> float | None:
        """The seconds for which the service asks to be left alone, if it does."""
        spent = self.status in {403, 429} and self.headers.get("x-ratelimit-remaining") == "0"
        asked = self.status in {403, 429, 503} and "retry-after" in self.headers
        said = self.status == 403 and b"rate limit" in self.body.lower()
        if not (self.status == 429 or spent or asked or said):
            return None
        try:
            if not asked:
                seconds = int(self.headers["x-ratelimit-reset"]) - time.time() if spent else DEFAULT_WAIT
            elif (after := self.headers["retry-after"].strip()).isdecimal():
                seconds = int(after)
            else:
                seconds = parsedate_to_datetime(after).timestamp() - time.time()
        except (KeyError, ValueError, OverflowError):
            seconds = DEFAULT_WAIT
        return min(max(seconds, 1), LONGEST_WAIT)

    @property
    def complaint(self) -> str:
        """The service's own words on a failure, in whichever of the usual places it puts them."""
        if self.is_html:
            return ""
        places = (
            ("errors", 0, "detail"),
            ("errors", 0, "title"),
            ("errorMessages", 0),
            ("message",),
            ("title",),
        )
        said = next(filter(None, (self.get(*place) for place in places)), None)
        if said is None and isinstance(fields := self.get("errors"), dict):
            said = "; ".join(f"{name}: {problem}" for name, problem in fields.items())
        if said is None and not self.body.lstrip().startswith((b"{", b"[")):
            said = self.body[:2000].decode(errors="replace")
        return " ".join(str(said or "").split())


def dig(value: Any, *path: str | int) -> Any:
    """`value[path[0]][path[1]]…`, or None where the way ends."""
    for step in path:
        if not isinstance(value, dict | list):
            return None
        try:
            value = value[step]  # type: ignore[index]
        except (LookupError, TypeError):
            return None
    return value


def objects(value: Any, host: str) -> list[dict[str, Any]]:
    """A page's rows. Anything else must not pass for an empty page, which would end a backfill."""
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        raise Unavailable(f"{host} answered without the list that was asked for.")
    return value
