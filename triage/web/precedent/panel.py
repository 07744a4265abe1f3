"""The closest decided cases beside a finding or a stack, and one of them in full."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import render

from triage.findings.actions import Trait
from triage.findings.models import Finding, Message, Report
from triage.findings.precedent.cases import Decided, Departure, SeenPrecedent, reports_claiming
from triage.findings.stacks.selectors import SeenStack
from triage.findings.states import UNDECIDED
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.desk.pairs import side_against
from triage.web.generic import get_view, load, log_views, visible
from triage.workflows import bulk
from triage.workflows.precedent import precedent_seen


def finding_precedent(
    request: ProgramRequest, finding: Finding, suggested: Collection[Finding]
) -> SeenPrecedent:
    """One that has a verdict shows no cases, but is warned of them if that verdict is to change."""
    if finding.state in UNDECIDED:
        return _precedent(request, reports_claiming(request.user, finding), [finding], suggested)
    if Right.TRIAGE not in request.rights:
        return SeenPrecedent()
    seen = Decided(request.user, request.program).precedent(
        reports_claiming(request.user, finding), [finding]
    )
    log_views(request, [case for each in seen.departures for case in each.cases])
    return SeenPrecedent(departures=seen.departures)


def stack_precedent(request: ProgramRequest, members: Sequence[Report], stack: SeenStack) -> SeenPrecedent:
    """The finding that they seem to repeat has a row of its own, and gives its verdict by that row."""
    findings = {finding for finding in (stack.target, *(report.finding for report in members)) if finding}
    return _precedent(request, [report.pk for report in members], findings, stack.suggested)


def _precedent(
    request: ProgramRequest, ids: Sequence[int], findings: Collection[Finding], suggested: Collection[Finding]
) -> SeenPrecedent:
    seen = precedent_seen(user=request.user, program=request.program, report_ids=ids, findings=findings)
    log_views(request, [case.finding for case in seen.cases])
    return replace(seen, suggested=suggested)


def bulk_departures(request: ProgramRequest, results: Sequence[bulk.Result]) -> dict[int, Departure]:
    """By finding, where the verdicts of a dry run would depart from close precedent."""
    changes = {each.finding_id: each.change for each in results if each.change}
    judged = [change.finding(pk) for pk, change in changes.items() if change.having(Trait.JUDGES)]
    departures = Decided(request.user, request.program).departures(judged) if judged else {}
    log_views(request, [case for each in departures.values() for case in each.cases])
    return departures


@get_view()
def case(request: ProgramRequest, pk: int, other: int) -> HttpResponse:
    """A decided finding's original, marked with what it shares with the report that is being read."""
    finding = load(request, Finding.objects.select_related("rejection_reason", "decided_by"), pk)
    reports = Report.objects.select_related("reporter")
    original, beside = (load(request, reports, each) for each in (finding.original_id or 0, other))
    log_views(request, [finding, beside])
    replies = visible(request, Message.objects).filter(kind=Message.Kind.REPLY, cancelled_at=None)
    context = {
        "finding": finding,
        "side": side_against(original, beside),
        "reply": replies.filter(report=original, verdict__gt="").last(),
    }
    return render(request, "precedent/case.html", context)
