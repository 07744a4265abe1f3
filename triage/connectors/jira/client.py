"""Jira Cloud's REST API, version 3."""

from functools import cached_property
from typing import Any

from triage.connectors.http.client import Http, dig, objects
from triage.connectors.http.errors import Refused, Unavailable
from triage.connectors.options import Option
from triage.connectors.outlet import DETAILS, URL_PATTERN, URL_WANTED, Issue, Tracker
from triage.connectors.remote import NeedsManualCheck, Rate, segment

SUMMARY_LENGTH = 120  # Its limit is 255, and may count an emoji as two.
DETAILS_BYTES = 10_000  # Its limit is 32,767 characters, and may count JSON's escapes.


class Jira(Tracker):
    label = "Jira"
    icon = "square-kanban"
    about = "An issue for each accepted finding."
    options = (
        Option(
            "url", "Site", "Such as https://example.atlassian.net.", URL_PATTERN, URL_WANTED, address=True
        ),
        Option("email", "Account's e-mail"),
        Option("token", "API token", credential=True),
        Option("project", "Project key", "Such as SEC.", r"[A-Za-z]\w*", "a project's key"),
        Option("issue_type", "Issue type", "Bug if left empty.", r"\w[\w -]*", "an issue type's name"),
        DETAILS,
    )
    required = ("url", "email", "token", "project")
    rate = Rate(interval=1, burst=5)

    @cached_property
    def _http(self) -> Http:
        return Http.basic(self.keys["url"], user=self.keys["email"], token=self.keys["token"])

    @property
    def _type(self) -> str:
        return self.keys.get("issue_type") or "Bug"

    def check(self) -> str:
        project = self.keys["project"]
        answer = self._http.get(f"/rest/api/3/issue/createmeta/{segment(project)}/issuetypes")
        names = [
            str(row.get("name"))
            for row in objects(answer.get("issueTypes") or answer.get("values") or [], "Jira")
        ]
        if self._type not in names:
            raise Refused(
                f"{project} takes no {self._type} from this account, only: {', '.join(names) or 'none'}."
            )
        return f"The account can create a {self._type} in {project}."

    def create(self, issue: Issue) -> tuple[str, str]:
        link = _text("Open it in Bounty Triage") | {"marks": [{"type": "link", "attrs": {"href": issue.url}}]}
        content = [{"type": "paragraph", "content": [_text(f"{issue.summary} "), link]}]
        if details := issue.details.encode()[:DETAILS_BYTES].decode(errors="ignore"):
            content.append({"type": "codeBlock", "content": [_text(details)]})
        fields = {
            "project": {"key": self.keys["project"]},
            "issuetype": {"name": self._type},
            "summary": issue.title[:SUMMARY_LENGTH],
            "labels": ["bounty", issue.marker],
            "description": {"type": "doc", "version": 1, "content": content},
        }
        key = self._http.send("POST", "/rest/api/3/issue", {"fields": fields}).get("key")
        if not key:
            raise Unavailable("Jira answered without the new issue's key.")
        return self._named(key)

    def find(self, issue: Issue) -> tuple[str, str] | None:
        try:
            found = self._http.get(
                "/rest/api/3/search/jql", {"jql": f'labels = "{issue.marker}"', "fields": "key"}
            )
        except Refused as error:
            raise NeedsManualCheck(
                f"The issue may exist, with the label {issue.marker}; searching failed. {error}"
            ) from None
        key = dig(objects(found.get("issues"), "Jira"), 0, "key")
        return self._named(key) if key else None

    def _named(self, key: object) -> tuple[str, str]:
        return str(key), f"{self.keys['url'].rstrip('/')}/browse/{segment(key)}"


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
