"""Intigriti's company API, where accepting pays."""

import time

from tests.support.cast import unique_text
from tests.support.fakes.server import LONG_AGO, Fake, Reply

REASONS = dict(
    enumerate(("Resolved", "Duplicate", "Accepted risk", "Informative", "Out of scope", "Spam"), 1)
)


class FakeIntigriti(Fake):
    kind = "intigriti"
    keys = {"program_id": "1a7e-0001", "token": "inti-t0ken-value"}
    routes = (
        ("GET", "/programs/1a7e-0001", "program"),
        ("GET", "/programs/1a7e-0001/submissions", "listing"),
        ("GET", r"/submissions/([\w-]+)", "one"),
        ("PUT", r"/submissions/([\w-]+)/state", "trigger"),
        ("PUT", r"/submissions/([\w-]+)/awaiting-feedback", "update"),
        ("POST", r"/submissions/([\w-]+)/custom-bounty", "update"),
        ("POST", r"/submissions/([\w-]+)/comments/external", "comment"),
    )

    def __init__(self):
        super().__init__()
        self.reports, self._comments = {}, []

    def add(self, *, old=False, text=None):
        code = f"KILN-{len(self.reports) + 1}"
        created = int(LONG_AGO.timestamp() + len(self.reports) if old else time.time())
        self.reports[code] = {
            "code": code,
            "originators": {"programId": self.keys["program_id"]},
            "title": unique_text(text or code, 5),
            "report": {"pocDescription": unique_text(text or code), "attachments": []},
            "state": {"status": {"id": 902, "value": "Pending"}, "closeReason": None},
            "reward": {"totalPayout": {"value": 0, "currency": "USD"}},
            "submitter": {"userId": "u1", "userName": f"finder{code}"},
            "createdAt": created,
            "lastUpdated": {"lastUpdatedAt": created},
        }
        return code

    def state_of(self, code):
        state = self.reports[code]["state"]
        return (state["closeReason"] or state["status"])["value"]

    def public_texts(self, code):
        return [text for owner, text in self._comments if owner == code]

    def refusal(self, request):
        if request.headers.get("authorization") != f"Bearer {self.keys['token']}":
            return Reply({"title": "Unauthorized", "status": 401}, 401)
        return None

    def program(self, request):
        return Reply({"name": "Kiln"})

    def listing(self, request):
        rows = [
            {"code": code, "createdAt": row["createdAt"], **row["lastUpdated"]}
            for code, row in self.reports.items()
        ]
        return Reply(
            [row for row in rows if row["lastUpdatedAt"] >= int(request.query.get("UpdatedSince", 0))]
        )

    def one(self, request, code):
        return Reply(self.reports[code])

    def update(self, request, code):
        self.reports[code] |= request.json | {"lastUpdated": {"lastUpdatedAt": int(time.time())}}
        return Reply(status=204)

    def trigger(self, request, code):
        asked, report = request.json, self.reports[code]
        if asked["statusTrigger"] == 3:
            report["state"] |= {"status": {"value": "Accepted"}, "acceptedAt": int(time.time())}
            report["reward"]["totalPayout"] = report.get("customBounty", {"value": 999, "currency": "USD"})
        else:
            report["state"] |= {
                "status": {"value": "Closed"},
                "closeReason": {"value": REASONS[asked["closeReason"]]},
                "duplicateInfo": {"parentSubmissionCode": asked["duplicateSubmission"]},
            }
        report["lastUpdated"] = {"lastUpdatedAt": int(time.time())}
        return Reply({"statusTriggers": []})

    def comment(self, request, code):
        self._comments.append((code, request.json["message"]))
        return Reply({"messageId": f"m{len(self._comments)}"}, 201)
