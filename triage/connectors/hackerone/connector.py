"""Telling HackerOne's three JSON shapes apart: a webhook, the API's report and the website's."""

from collections.abc import Iterable

from triage.common.errors import BadInput
from triage.connectors.base import Connector, Context, Export, hex_signature
from triage.connectors.hackerone.parsing import api_report, export_row, is_export, public_report
from triage.connectors.options import API_URL, SECRET, slug, text, token
from triage.connectors.records import Record, Unhandled
from triage.connectors.shapes import Node


def _is_public(document: Node) -> bool:
    return "vulnerability_information" in document or ("substate" in document and "team" in document)


def _recognises(document: Node) -> bool:
    data = document["data"]
    resources = (document, data, data["report"], next(iter(data), data))
    return _is_public(document) or any(r["type"].text == "report" and "attributes" in r for r in resources)


def _split(document: Node) -> Iterable[Node]:
    data = document["data"]
    return (Node({"data": report.value}) for report in data) if isinstance(data.value, list) else [document]


def _parse(document: Node, context: Context) -> Record:
    data = document["data"]
    if "attributes" in data["report"]:
        return api_report(data["report"], context, event=data["activity"])
    for resource in (data, document):
        if resource["type"].text == "report" and "attributes" in resource:
            return api_report(resource, context)
    if _is_public(document):
        return public_report(document, context)
    # The header is not signed, so it decides only how a delivery with no report is listed.
    if context.event and not context.event.startswith("report_"):
        raise Unhandled("The event is about no report.")
    if "activity" in data and "report" not in data and context.event != "report_created":
        raise Unhandled("The event is about no report.")
    raise BadInput("unknown shape: there is no data.report with attributes")


CONNECTOR = Connector(
    label="HackerOne",
    recognises=_recognises,
    parse=_parse,
    split=_split,
    verify=hex_signature("X-H1-Signature"),
    event_header="X-H1-Event",
    export=Export(recognises=is_export, parse=export_row),
    options=(
        SECRET,
        slug("handle", "Program handle", "As in hackerone.com/HANDLE."),
        text("username", "API token identifier"),
        token(),
        API_URL,
    ),
    icon="shield",
    about="Webhooks, polling and history",
    client="triage.connectors.hackerone.client.HackerOne",
    pays=True,
)
