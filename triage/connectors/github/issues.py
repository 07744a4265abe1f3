"""Issues in a GitHub repository."""

import re
from functools import cached_property
from typing import Any

from triage.connectors.github.client import PAGE_SIZE, WRITE_RATE, github_http, repository_path
from triage.connectors.github.connector import REPOSITORY_OPTIONS
from triage.connectors.http.answers import dig, objects
from triage.connectors.http.client import Http
from triage.connectors.http.errors import Refused, Unavailable
from triage.connectors.outlet import DETAILS, Caution, Issue, Tracker, switch

TITLE_LENGTH = 250
DETAILS_LENGTH = 20_000  # With its two fences, under the limit of 65,536.


class GitHubIssues(Tracker):
    label = "GitHub issues"
    icon = "circle-dot"
    about = "An issue for each accepted finding, in a private repository."
    options = (
        *REPOSITORY_OPTIONS,
        DETAILS,
        switch(
            "allow_public", "Allow a public repository", "An issue there tells the world of an unfixed flaw."
        ),
    )
    required = ("repository", "token")
    rate = WRITE_RATE
    check_on_save = True  # A public repository deserves a warning at once.

    @cached_property
    def _http(self) -> Http:
        return github_http(self.keys)

    def check(self) -> str:
        name = self.keys["repository"]
        if dig(self._http.get(repository_path(self.keys)).json(), "private") is True:
            return f"The token can see {name}, which is private."
        warning = f"{name} is public: an issue there tells the world of an unfixed flaw."
        if self.keys.get("allow_public") != "true":
            raise Refused(f"{warning} Choose a private repository, or allow a public one.")
        return Caution(f"Warning: {warning}")

    def create(self, issue: Issue) -> tuple[str, str]:
        self.check()  # A repository can be made public at any time.
        parts = [f"{issue.summary} [Open it in Bounty Triage]({issue.url})", f"<!-- {issue.marker} -->"]
        if details := issue.details[:DETAILS_LENGTH]:
            # Fenced, so that a reporter's @name notifies nobody and no image is fetched.
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", details))])
            parts.append(f"{fence}\n{details}\n{fence}")
        body = {"title": issue.title[:TITLE_LENGTH].replace("@", "@\u2060"), "body": "\n\n".join(parts)}
        return _named(self._http.send("POST", f"{repository_path(self.keys)}/issues", body).json())

    def find(self, issue: Issue) -> tuple[str, str] | None:
        query = {"state": "all", "sort": "created", "direction": "desc", "per_page": PAGE_SIZE}
        rows = objects(self._http.get(f"{repository_path(self.keys)}/issues", query).json(), self._http.host)
        return next((_named(row) for row in rows if f"<!-- {issue.marker} -->" in str(row.get("body"))), None)


def _named(issue: Any) -> tuple[str, str]:
    if not dig(issue, "number"):
        raise Unavailable("GitHub answered without the new issue's number.")
    return f"#{issue['number']}", str(issue.get("html_url") or "")
