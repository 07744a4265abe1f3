"""Raising and clearing the reasons that bring a finding back to its owner."""

from django.db.models import QuerySet
from django.utils import timezone

from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.models import Finding, Flag, Report
from triage.findings.states import severity_rank


def flag_raise(
    change: Change, *, report: Report, kind: Flag.Kind, detail: str = "", once: bool = False, topic: str = ""
) -> None:
    """Flag the report's finding, unless this flag is up already, or with `once`, ever was."""
    finding = change.finding_of(report)
    if finding is None:
        return
    earlier = Flag.objects.filter(report=report, kind=kind, detail=detail)
    if (earlier if once else earlier.filter(cleared_at=None)).exists():
        return
    Flag.objects.create(finding=finding, report=report, kind=kind, topic=topic, detail=detail)
    change.record(Action.FLAG_RAISED, report=report, kind=kind)


def flags_clear(change: Change, *, flags: QuerySet[Flag], reason: str = "") -> None:
    for flag in flags.filter(cleared_at=None).select_related("report"):
        flag.cleared_at = timezone.now()
        flag.save(update_fields=["cleared_at"])
        change.record(Action.FLAG_CLEARED, report=flag.report, reason=reason, kind=flag.kind, flag=flag.pk)


def flags_restore(change: Change, *, flags: QuerySet[Flag]) -> None:
    for flag in flags.exclude(cleared_at=None).select_related("report"):
        flag_raise(
            change, report=flag.report, kind=Flag.Kind(flag.kind), detail=flag.detail, topic=flag.topic
        )


def flag_higher_severity(change: Change, *, finding: Finding, report: Report) -> None:
    if report.pk in change.claims_seen:
        return
    if finding.severity and severity_rank(report.claimed_severity) > severity_rank(finding.severity):
        detail = f"Claims {report.claimed_severity}; the finding is {finding.severity}."
        flag_raise(change, report=report, kind=Flag.Kind.HIGHER_SEVERITY, detail=detail, once=True)


def claims_dismiss(change: Change, *, reports: QuerySet[Report]) -> None:
    """A person has seen what these reports claim, and the finding's severity stands."""
    flags_clear(change, flags=Flag.objects.filter(report__in=reports, kind=Flag.Kind.HIGHER_SEVERITY))
