"""GitHub's webhook, which wraps an advisory, and the API's bare one."""

from urllib.parse import unquote_to_bytes

from triage.common.errors import BadInput
from triage.common.inputs import decoded
from triage.connectors.base import Connector, Context, hex_signature
from triage.connectors.github.parsing import advisory_record
from triage.connectors.options import API_URL, SECRET, Option, token
from triage.connectors.records import Record, Unhandled
from triage.connectors.shapes import Node, load

REPOSITORY_OPTIONS = (
    Option("repository", "Repository", "owner/name", r"[\w-][\w.-]*/[\w.-]*[\w-][\w.-]*", "owner/name"),
    token(),
    API_URL,
)


def _decode(body: bytes) -> Node:
    """A hook that was left at GitHub's default content type sends its JSON as a form field."""
    if body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    return load(decoded(body))


def _advisory(document: Node) -> Node:
    return document["repository_advisory"] or document


def _parse(document: Node, context: Context) -> Record:
    if "ghsa_id" in _advisory(document):
        return advisory_record(_advisory(document), context)
    if context.event not in {"", "repository_advisory"}:
        raise Unhandled("The event is about no advisory.")
    raise BadInput("unknown shape: there is no repository_advisory with a ghsa_id")


CONNECTOR = Connector(
    label="GitHub",
    recognises=lambda document: "ghsa_id" in _advisory(document),
    parse=_parse,
    verify=hex_signature("X-Hub-Signature-256"),
    event_header="X-GitHub-Event",
    decode=_decode,
    options=(SECRET, *REPOSITORY_OPTIONS),
    icon="git-branch",
    about="Private vulnerability reports",
    client="triage.connectors.github.client.GitHub",
    tracker="triage.connectors.github.issues.GitHubIssues",
)
