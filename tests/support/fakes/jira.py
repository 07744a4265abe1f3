"""Jira Cloud, as strict as it is believed to be."""

import base64
import json

from tests.support.fakes.server import Fake, Reply


class FakeJira(Fake):
    kind = "jira"
    keys = {"email": "triage@kiln.example", "token": "jira-t0ken-value", "project": "SEC"}
    routes = (
        ("GET", "/rest/api/3/issue/createmeta/SEC/issuetypes", "types"),
        ("GET", "/rest/api/3/search/jql", "search"),
        ("POST", "/rest/api/3/issue", "create"),
    )

    def __init__(self):
        super().__init__()
        self.issues = []

    def refusal(self, request):
        basic = base64.b64encode(f"{self.keys['email']}:{self.keys['token']}".encode()).decode()
        return None if request.headers.get("authorization") == f"Basic {basic}" else Reply(status=401)

    def types(self, request):
        return Reply({"issueTypes": [{"name": "Bug"}, {"name": "Task"}]})

    def search(self, request):
        label = request.query["jql"].split('"')[1]
        return Reply({"issues": [issue for issue in self.issues if label in issue["labels"]]})

    def create(self, request):
        fields = request.json["fields"]
        if len(fields["summary"]) > 255 or "\n" in fields["summary"]:
            return Reply({"errorMessages": [], "errors": {"summary": "Not allowed"}}, 400)
        if fields["description"]["type"] != "doc" or len(json.dumps(fields["description"])) > 32_767:
            return Reply({"errorMessages": [], "errors": {"description": "Too long"}}, 400)
        self.issues.append({"key": f"SEC-{len(self.issues) + 1}", **fields})
        return Reply({"id": "1", "key": self.issues[-1]["key"]}, 201)
