"""The policy's exclusions, and one small claim that keeps coming: rejected twice, and waiting again."""

import tomllib
from datetime import timedelta

from bounty.demo.arrivals import arrive
from bounty.demo.stage import DATA, Demo
from triage.workflows import verdicts

EXCLUSIONS = [
    "Self-XSS that cannot be turned against another user.",
    "Missing SPF, DKIM or DMARC records.",
    "Weak TLS ciphers or protocol versions, without a working attack.",
]
REASON = "missing header with no impact"
REJECTED = 2


def prepare(demo: Demo) -> None:
    demo.configure(exclusions=EXCLUSIONS)


def stage(demo: Demo) -> None:
    for number, row in enumerate(tomllib.loads((DATA / "minor.toml").read_text())["reports"]):
        name, at = f"minor-{number}", demo.end - timedelta(hours=9 - number)
        with demo.at(at):
            arrive(
                demo, row | {"id": name, "family": name, "reporter": f"r{80 + number:04}", "created_at": at}
            )
            pk = demo.finding(name).pk
            if number < REJECTED:
                verdicts.decide(actor=demo.lead, finding_id=pk, rejection_reason=REASON)
            else:
                verdicts.assign(actor=demo.lead, finding_id=pk, username=demo.lead.username)
