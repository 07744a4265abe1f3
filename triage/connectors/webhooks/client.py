"""Posting events as Standard Webhooks describes."""

import time
import uuid
from datetime import UTC, datetime
from typing import Any

from triage.connectors.http.client import Http
from triage.connectors.options import Option
from triage.connectors.outlet import URL_PATTERN, URL_WANTED, Outlet
from triage.connectors.remote import Rate, encoded
from triage.connectors.webhooks.signing import signature_of


class Webhook(Outlet):
    label = "Signed webhook"
    icon = "webhook"
    about = "Events for your own tools, signed as Standard Webhooks."
    options = (
        Option("url", "Endpoint URL", "", URL_PATTERN, URL_WANTED, credential=True),
        Option(
            "secret",
            "Signing secret",
            "Leave empty to have one made. A replaced secret also signs for three more days.",
            r"whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?",
            "whsec_ and then 24 to 64 bytes in base64",
            credential=True,
        ),
    )
    required = ("url", "secret")
    rate = Rate(interval=0.1, burst=40)

    def check(self) -> str:
        self.post(uuid.uuid4().hex, {"type": "ping", "timestamp": datetime.now(UTC).isoformat(), "data": {}})
        return "The endpoint took a ping."

    def post(self, identity: str, event: dict[str, Any]) -> None:
        """`identity` stays the same over retries; the time and the signatures are each attempt's own."""
        body, now, url = encoded(event), int(time.time()), self.keys["url"]
        overlapping = now < int(self.keys.get("previous_until", 0))
        secrets = [self.keys["secret"], *([self.keys["previous_secret"]] if overlapping else [])]
        headers = {
            "webhook-id": identity,
            "webhook-timestamp": str(now),
            "webhook-signature": " ".join(
                signature_of(secret, identity, str(now), body) for secret in secrets
            ),
        }
        Http.to(url).send("POST", "", body, headers)
