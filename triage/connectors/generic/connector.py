"""Standard Webhooks' signature, around our own flat shape."""

import base64
import binascii
import time
from collections.abc import Iterable, Mapping

from triage.common.errors import BadInput
from triage.connectors.base import Connector, Context, digest, same
from triage.connectors.generic.parsing import flat_record, normalised
from triage.connectors.records import Record, Unhandled
from triage.connectors.shapes import Node

WINDOW_SECONDS = 300
PREFIX = "whsec_"


def key_of(secret: str) -> bytes:
    """The bytes after `whsec_`. Empty if they are not base64, which no signature then matches."""
    encoded = secret.removeprefix(PREFIX).rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        return b""


def _verify(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    message_id, stamp = headers.get("Webhook-Id", ""), headers.get("Webhook-Timestamp", "")
    sent, key = Node(stamp).number, key_of(secret)
    if not key or not message_id or sent is None or abs(time.time() - sent) > WINDOW_SECONDS:
        return False
    expected = base64.b64encode(digest(key, f"{message_id}.{stamp}.".encode(errors="replace") + body))
    return any(
        same(given, f"v1,{expected.decode()}") for given in headers.get("Webhook-Signature", "").split()
    )


def _split(document: Node) -> Iterable[Node]:
    lists = (document[key] for key in ("data", "reports", "results", "findings", "items", "issues"))
    wrapped = next((node for node in lists if isinstance(node.value, list)), None)
    return [document] if wrapped is None or "title" in document else wrapped


def _parse(document: Node, context: Context) -> Record:
    if not isinstance(document.value, dict):
        raise BadInput("unknown shape: a report is a JSON object with an id and a title")
    fields = document.value
    if "title" not in document and isinstance(document["data"].value, dict):
        if "type" in document and "title" not in document["data"] and "report" not in document["type"].text:
            raise Unhandled("The event is about no report.")
        fields = {"updated_at": document["timestamp"].value} | document["data"].value
    return flat_record(normalised(fields), context.dates)


GENERIC = Connector(
    label="JSON", recognises=lambda document: True, parse=_parse, split=_split, verify=_verify
)
