"""What the invented reviewers do each day. The data's labels stand in for their judgement."""

from datetime import datetime, timedelta
from statistics import median_low

from bounty.demo.stage import Demo
from triage.findings.models import Finding, Report
from triage.findings.states import Severity, State, severity_rank
from triage.workflows import duplicates, messages, verdicts
from triage.workflows.outbox import by_hand

CRITICAL = {"hostd-untar", "snap-export-authz", "dirty-blocks"}
REJECTIONS = (
    (State.NOT_APPLICABLE, "Nothing that it describes could be reproduced."),
    (State.INFORMATIVE, "Known behaviour, with no way to abuse it."),
    (State.OUT_OF_SCOPE, "The policy excludes scanner output with no impact."),
)
FIX_STEPS = {
    State.ACCEPTED: (State.FIXING, 2),
    State.FIXING: (State.RETEST, 5),
    State.RETEST: (State.RESOLVED, 7),
}


def work(demo: Demo, now: datetime) -> None:
    family_of = {pk: family for family, ids in demo.families.items() for pk in ids}
    for report in Report.objects.filter(link=Report.Link.AUTOMATIC).select_related("finding").order_by("pk"):
        _check_link(demo, report, family_of)
    for finding in Finding.objects.live().filter(state=State.NEW).order_by("pk"):
        _decide(demo, finding, family_of[finding.original_id or 0])
    for finding in Finding.objects.live().filter(state__in=list(FIX_STEPS), decided_at__isnull=False):
        state, days = FIX_STEPS[State(finding.state)]
        if finding.pk % 3 and finding.decided_at and now - finding.decided_at > timedelta(days=days):
            verdicts.decide(actor=finding.owner or demo.lead, finding_id=finding.pk, state=state)
    for finding in Finding.objects.live().filter(flag_count__gt=0):
        for flag in finding.flags.filter(cleared_at=None):
            verdicts.clear_flag(actor=finding.owner or demo.lead, flag_id=flag.pk)
    written = by_hand.replies_unsent(demo.lead, demo.program).values_list("pk", flat=True)
    by_hand.replies_mark_sent(actor=demo.lead, program_id=demo.program.pk, reply_ids=list(written))


def _check_link(demo: Demo, report: Report, family_of: dict[int, str]) -> None:
    finding = Finding.objects.get(reports=report)
    same = family_of[report.pk] == family_of[finding.original_id or 0]
    verdict = duplicates.confirm if same else duplicates.split
    verdict(actor=finding.owner or demo.lead, finding_id=finding.pk, report_ids=[report.pk])


def _decide(demo: Demo, finding: Finding, family: str) -> None:
    actor, first = finding.owner or demo.lead, demo.finding(family)
    if first != finding:
        duplicates.merge(actor=actor, finding_id=finding.pk, into_id=first.pk, reason="One fix closes both.")
    elif family.startswith("noise"):
        state, reason = REJECTIONS[finding.pk % len(REJECTIONS)]
        verdicts.reject(actor=actor, finding_id=finding.pk, state=state, reason=reason)
    else:
        messages.note(
            actor=actor, finding_id=finding.pk, body="Reproduced on staging with two test accounts."
        )
        verdicts.accept(actor=actor, finding_id=finding.pk, severity=_severity(demo, family))


def _severity(demo: Demo, family: str) -> str:
    """A step below what its reporters claim, as is usual."""
    if family in CRITICAL:
        return Severity.CRITICAL
    claims = [severity_rank(report.claimed_severity) for report in demo.reports(family)]
    return Severity.values[max(1, median_low(claims) - 1)]
