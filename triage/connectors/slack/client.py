"""Slack's incoming webhooks."""

from collections.abc import Sequence
from html import escape

from triage.connectors.http.client import Http
from triage.connectors.options import Option
from triage.connectors.outlet import DIGEST, URL_PATTERN, URL_WANTED, Line, Notifier
from triage.connectors.remote import Rate


class Slack(Notifier):
    label = "Slack"
    icon = "message-square"
    about = "New findings in digests, and possible criticals at once."
    options = (
        Option(
            "url", "Incoming webhook URL", "It is a credential.", URL_PATTERN, URL_WANTED, credential=True
        ),
        DIGEST,
    )
    required = ("url",)
    rate = Rate(interval=1, burst=3)

    def notify(self, subject: str, lines: Sequence[Line]) -> None:
        text = "\n".join([f"*{escape(subject, quote=False)}*", *map(_line, lines)])
        body = {"text": text, "unfurl_links": False, "unfurl_media": False}
        Http.to(self.keys["url"]).send("POST", "", body)


def _line(line: Line) -> str:
    text = escape(line.text, quote=False)
    return f"<{escape(line.url, quote=False)}|{text}>" if line.url else text
