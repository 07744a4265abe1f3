"""Make the small installation that `test_upgrade.py` opens, by running one release's own code.

    mkdir FOLDER && git archive COMMIT | tar -x -C FOLDER
    python -m tests.system.formats.make FOLDER tests/system/formats/format-N.tar.xz

Run it once for each new format, and never make a released one again. Format 1 is commit e98de65.
The archive holds:

    home/         that release's BOUNTY_HOME
    backup.zip    its backup of the same moment, with the key
    facts.json    the secrets, some ids, what its API and `export` said, its migrations' digests

Every report, person and secret in it is invented.
"""

import gzip
import hashlib
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import httpx

from tests.support.installation import ROOT, Installation
from tests.support.servers import wait_for

PASSWORD = "glazed kiln at dawn"
AUTHENTICATOR = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
PAYEE = {"name": "Invented Payee", "email": "payee@example.com", "iban": "GB82WEST12345698765432"}
KNOWN = {"id": "A1", "title": "Backups share one encryption key", "created_at": "2026-06-01T00:00:00Z"}
LISTS = ("findings", "reports", "events", "awards", "ledger", "sources", "deliveries", "members")
WITHOUT_AN_API = f"""
from allauth.mfa.totp.internal.auth import TOTP
from django.core.files.base import ContentFile
from triage.findings.reports import attachment_add
from triage.findings.models import Report
from triage.programs.accounts import password_set
from triage.programs.models import User
from triage.workflows.change import begin
lead = User.objects.get(username="lead")
password_set(user=lead, password={PASSWORD!r})
TOTP.activate(lead, {AUTHENTICATOR!r})
report = Report.objects.get(external_id="paid")
with begin(report.program_id) as change:
    attachment_add(change, report=report, name="poc.bin", content=ContentFile(bytes(range(256))))
"""


def client(site, token):
    return httpx.Client(
        base_url=f"{site.url}/api/v1/programs/kiln/",
        # The server may close an idle connection just as it is used again.
        headers={"Authorization": f"Bearer {token}", "Connection": "close"},
        timeout=60,
        trust_env=False,
    )


def migration_digests(checkout):
    return {
        path.relative_to(checkout).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(checkout.glob("triage/**/migrations/0*.py"))
    }


class Story:
    def __init__(self, site):
        self.site, self.reports, self.texts = site, {}, {}
        with gzip.open(ROOT / "bounty/demo/data/kiln.jsonl.gz", "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                self.texts.setdefault(row["family"], []).append(row)
        names = ("lead", "first-reviewer", "finance")
        self.tokens = {name: site.run("token", name).stdout.strip() for name in names}

    def call(self, method, path, body=None, user="lead"):
        with client(self.site, self.tokens[user]) as api:
            answer = api.request(method, path, json=body)
        assert answer.is_success, (path, answer.text)
        return answer.json()

    def row(self, name, family, telling=0):
        at = f"2026-08-03T10:{len(self.reports):02}:00Z"
        return self.texts[family][telling] | {"id": name, "reporter": f"finder-{name}", "created_at": at}

    def arrive(self, name, family, telling=0):
        """Returns the report, once it is in a finding."""
        assert self.site.deliver(self.row(name, family, telling)) == 202
        self.site.wait_until_routed(len(self.reports) + 1)
        report = self.call("GET", "reports/")["results"][-1]
        self.reports[name] = report["id"]
        return report

    def act(self, report, verb, **body):
        return self.call("POST", f"findings/{report['finding']}/{verb}/", body)

    def decide(self):
        paid, copy = self.arrive("paid", "snap-export-authz", 1), self.arrive("copy", "snap-export-authz", 1)
        self.act(paid, "confirm", reports=[copy["id"]])
        self.act(paid, "accept", severity="high")
        self.act(paid, "note", body="Reproduced with two accounts: café, 窯.")
        assert self.arrive("unchecked", "snap-export-authz", 1)["link"] == "automatic"

        self.call("PATCH", "matching/", {"automatic_links": False})
        approved = self.arrive("approved", "invite-unbound")
        self.act(self.arrive("merged", "invite-unbound", 1), "merge", into=approved["finding"])
        self.act(approved, "accept", severity="medium")
        secret = self.arrive("embargoed", "hostd-untar")
        self.act(secret, "accept", severity="critical")
        self.act(secret, "embargo", members=["lead"])
        rejected = self.arrive("rejected", None)
        self.rejection = self.act(rejected, "reject", state="informative", reason="No impact.")["change"]

        self.arrive("waiting", "wildcard-suffix", 1)
        self.arrive("waiting-too", "wildcard-suffix", 1)
        self.arrive("late", "invite-unbound")

    def pay(self):
        awards = {each["report"]: each for each in self.call("GET", "awards/", user="finance")["results"]}
        paid, approved = (awards[self.reports[name]] for name in ("paid", "approved"))
        self.call("PATCH", f"reporters/{paid['reporter_id']}/payee/", PAYEE, "finance")
        for award in (paid, approved):
            self.call("POST", f"awards/{award['id']}/approve/", user="finance")
        self.call("POST", f"awards/{paid['id']}/pay/", {"reference": "INVENTED-1"}, "finance")

    def answers(self):
        """By user and path."""
        paths = {user: [] for user in self.tokens}
        paths["finance"] += ["payees/", "budget/", "awards/"]
        paths["first-reviewer"] += ["findings/", "reports/"]
        paths["lead"] += [f"{name}/" for name in LISTS] + ["reports/?q=archive_url"]
        for finding in self.call("GET", "findings/")["results"]:
            paths["lead"] += [f"findings/{finding['id']}/", f"findings/{finding['id']}/messages/"]
        paths["lead"] += [f"reports/{each['id']}/" for each in self.call("GET", "reports/")["results"]]
        return {user: {path: self.call("GET", path, user=user) for path in paths[user]} for user in paths}


def play(site):
    site.configure()
    story = Story(site)
    server = site.serve()
    del site.environment["KILN_HACKERONE_SECRET"]
    [source] = story.call("GET", "sources/")["results"]
    site.secret = "an invented secret, stored sealed"
    story.call("PATCH", f"sources/{source['id']}/", {"values": {"secret": site.secret}})
    story.decide()
    story.pay()
    (site.folder / "audit.jsonl").write_text(json.dumps(KNOWN) + "\n")
    site.run("ingest", "audit.jsonl", "--program", "kiln", "--source", "audit", "--known", "--wait")
    site.run("shell", "-c", WITHOUT_AN_API)
    stop(server)

    server = site.serve("--only", "web")
    assert site.deliver(story.row("unread", "cli-cred-mode")) == 202  # Stored, and left for the next release.
    answers = story.answers()
    stop(server)
    site.run("check_ledger")
    return {
        "tokens": story.tokens,
        "webhook_secret": site.secret,
        "password": PASSWORD,
        "authenticator": AUTHENTICATOR,
        "reports": story.reports,
        "rejection": story.rejection,
        "answers": answers,
        "export": site.export(),
    }


def stop(server):
    server.terminate()
    wait_for(lambda: server.poll() is not None, "`serve` to stop")


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def make(checkout, target):
    command = (sys.executable, checkout / "manage.py")
    with tempfile.TemporaryDirectory() as folder, Installation(folder, command=command) as site:
        facts = play(site) | {"migrations": migration_digests(checkout)}
        (site.folder / "facts.json").write_text(json.dumps(facts, indent=1))
        site.run("backup", "backup.zip", "--with-keys")
        with tarfile.open(target, "x:xz") as archive:
            for name in ("home", "backup.zip", "facts.json"):
                archive.add(site.folder / name, name, filter=anonymous)


if __name__ == "__main__":
    make(*(Path(argument).resolve() for argument in sys.argv[1:]))
