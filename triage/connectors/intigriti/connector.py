"""Intigriti's signature, and its events, none of which carries a report's text."""

import base64
from collections.abc import Mapping

from triage.common.errors import BadInput
from triage.connectors.base import Connector, Context, digest, same
from triage.connectors.intigriti.parsing import PLATFORM, state_for, submission_record
from triage.connectors.options import API_URL, SECRET, slug, token
from triage.connectors.records import Record, Unhandled, Verdict
from triage.connectors.shapes import Node


def _verify(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    return same(headers.get("X-Intigriti-Digest", ""), base64.b64encode(digest(secret, body)).decode())


def _is_submission(document: Node) -> bool:
    return "code" in document and any(key in document for key in ("originators", "submitter", "webLinks"))


def _parse(document: Node, context: Context) -> Record:
    if context.event.lower() == "testevent":
        raise Unhandled("Intigriti's test of the connection.")
    if _is_submission(document):
        return submission_record(document, context)
    if "submissionCode" not in document:
        if context.event and not context.event.lower().startswith("submission"):
            raise Unhandled("The event is about no submission.")
        raise BadInput("unknown shape: there is no submissionCode")
    state, at = state_for(document["toStatus"], document["closeReason"]), document["createdAt"].moment
    return Record(
        external_id=document["submissionCode"].required,
        verdict=Verdict(state, at, at) if state else None,
        platform=PLATFORM,
    )


CONNECTOR = Connector(
    label="Intigriti",
    recognises=lambda document: _is_submission(document) or "submissionCode" in document,
    parse=_parse,
    verify=_verify,
    event_header="X-Intigriti-Event",
    webhooks_carry_text=False,
    options=(
        SECRET,
        slug("program_id", "Program id", "A GUID."),
        token("Required: Intigriti's webhooks carry no report text."),
        API_URL,
    ),
    icon="radar",
    client="triage.connectors.intigriti.client.Intigriti",
)
