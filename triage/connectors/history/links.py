"""A platform's word that one report duplicates another."""

from collections.abc import Collection

from triage.connectors.aliases import report_by_id
from triage.connectors.history.disputes import decided_here, dispute, finding_for, remark
from triage.connectors.models import Standing
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.decisions import finding_decide
from triage.findings.embargo import allowlist_of
from triage.findings.grouping import links_confirm, matches_between, reports_move
from triage.findings.merging import finding_merge
from triage.findings.models import Finding, Match, Report
from triage.findings.states import REJECTED, VALID, State


def awaiting(program_id: int, originals: Collection[Report]) -> list[Standing]:
    """The duplicates that came before these originals."""
    keys = {(report.platform, report.external_id) for report in originals}
    standings = Standing.objects.filter(awaits_original=True, duplicate_of__in={key for _, key in keys})
    return [
        standing
        for standing in standings.select_related("report")
        if standing.report.program_id == program_id
        and (standing.report.platform, standing.duplicate_of) in keys
    ]


def link_apply(change: Change, *, report: Report, standing: Standing) -> None:
    """Put the report with its original, now or when that arrives. The caller saves `standing`."""
    original = report_by_id(change.program, report.platform, standing.duplicate_of)
    standing.awaits_original = original is None and bool(standing.duplicate_of)
    if original is None:
        named = f" of {standing.duplicate_of}, which had not come here" if standing.duplicate_of else ""
        text = f"Closed on {report.platform} as a duplicate{named}."
        remark(change, report, key=f"duplicate:{standing.duplicate_of}", text=text)
    elif original.pk != report.pk:
        _join(change, report, original)


def _join(change: Change, report: Report, original: Report) -> None:
    target, current = finding_for(change, original), change.finding_of(report)
    if current is not None and current.pk == target.pk:
        if Report.Link.CONFIRMED in {report.link, original.link}:
            links_confirm(change, reports=[report, original])
    elif current is not None and _is_contested(report, current, original, target):
        dispute(change, report, "a duplicate of a report in another finding")
    elif current is None or report.link == Report.Link.AUTOMATIC:
        # Where the original's own link is unchecked, so is this one.
        reports_move(change, reports=[report], finding=target, link=original.link)
        change.record(Action.LINK_IMPORTED, report=report)
    else:
        if current.decided_elsewhere:
            finding_decide(change, finding=current, state=State.NEW, reason="Now a duplicate.")
        finding_merge(change, source=current, target=target, reason=f"A duplicate on {report.platform}.")


def _is_contested(report: Report, current: Finding, original: Report, target: Finding) -> bool:
    """A person's verdict here outlasts the platform's, and no embargo is widened or lifted by one."""
    kept_apart = matches_between(current.reports.all(), target.reports.all()).filter(
        verdict=Match.Verdict.REJECTED
    )
    if (
        report.linked_by_id
        or allowlist_of(current) not in {None, allowlist_of(target)}
        or kept_apart.exists()
    ):
        return True
    if report.link == Report.Link.AUTOMATIC:
        return False
    others = (
        current.reports.confirmed().exclude(pk=report.pk).exclude(standing__duplicate_of=report.external_id)
    )
    return (
        decided_here(current)
        or original.link == Report.Link.AUTOMATIC
        or (current.state in VALID and target.state in REJECTED)
        or others.exists()
    )
