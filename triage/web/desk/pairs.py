"""Two reports side by side, and the sweep that goes through automatic links pair by pair."""

from typing import Any

from django.db.models import Q, Sum
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from triage.dedup.evidence import Item, compare
from triage.disclosure.viewing import views_log
from triage.findings.documents import document_of
from triage.findings.models import Finding, Match, Report
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.desk.filters import findings_of
from triage.web.desk.frame import load, render_desk
from triage.web.desk.paging import number_in
from triage.web.rendering.markdown import render_markdown
from triage.web.rendering.text import Marker


def _reports() -> Any:
    return Report.objects.select_related("reporter", "finding")


def _side(report: Report, shared: list[str], own: list[Item]) -> dict[str, Any]:
    marker = Marker(shared, [text for item in own for text in (*item.in_a, *item.in_b)])
    return {
        "report": report,
        "only": own,
        "title": marker.text(report.title),
        "body": marker.html(render_markdown(report.body, coloured=False)),
    }


def _pair(request: ProgramRequest, report: Report, other: Report) -> dict[str, Any]:
    views_log(user=request.user, rows=[report, other], via=request.path)
    evidence = compare(document_of(report), document_of(other))
    matches = Match.objects.visible_to(request.user).filter(report=report, probability__gt=0)
    return {
        "report": report,
        "other": other,
        "finding": report.finding,
        "match": matches.filter(Q(other=other) | Q(other__finding=other.finding_id or 0)).first(),
        "shared": [item for item in evidence.shared if item.kind != "phrase"],
        "sides": [
            _side(report, [text for item in evidence.shared for text in item.in_a], evidence.only_a),
            _side(other, [text for item in evidence.shared for text in item.in_b], evidence.only_b),
        ],
    }


@program_view()
@require_GET
def side_by_side(request: ProgramRequest, pk: int, other: int) -> HttpResponse:
    pair = _pair(request, load(request, _reports(), pk), load(request, _reports(), other))
    return render_desk(request, "desk/pairs/compare.html", {"heading": f"R-{pk} and R-{other}", **pair})


def _counterpart(request: ProgramRequest, report: Report) -> int | None:
    """What to check a link against. Never another unchecked link, or one mistake would vouch for the next."""
    confirmed = Report.objects.visible_to(request.user).filter(
        finding=report.finding, link=Report.Link.CONFIRMED
    )
    matched = report.matches.filter(other__in=confirmed).values_list("other", flat=True).first()
    return matched or confirmed.in_line().values_list("pk", flat=True).first()


@program_view(Right.TRIAGE)
@require_GET
def sweep(request: ProgramRequest) -> HttpResponse:
    findings = findings_of(request).filter(needs_attention=True, unconfirmed_count__gt=0)
    only = number_in(request, "finding") and load(request, Finding.objects, number_in(request, "finding"))
    counts = findings.aggregate(
        mine=Sum("unconfirmed_count", filter=Q(owner=request.user), default=0),
        team=Sum("unconfirmed_count", default=0),
    )
    scope = request.GET.get("scope", "")
    if only:
        findings, left = findings.filter(pk=only.pk), only.unconfirmed_count
    else:
        scope = scope if scope in counts else "mine" if counts["mine"] else "team"
        findings, left = findings.filter(owner=request.user) if scope == "mine" else findings, counts[scope]
    context = {"heading": "Check links", "only": only, "scope": scope, "counts": counts, "left": left}

    skip = number_in(request, "skip") % max(left, 1)
    leading = list(findings.order_by("held", "-priority", "pk").values_list("pk", flat=True)[: skip + 1])
    links = Report.objects.visible_to(request.user).standing().filter(link=Report.Link.AUTOMATIC)
    ordered = links.filter(finding__in=leading).order_by(
        "finding__held", "-finding__priority", "finding", "pk"
    )
    pk = ordered.values_list("pk", flat=True)[skip:].first()
    if pk is None and only:
        query = {name: value for name, value in request.GET.items() if name not in {"finding", "skip"}}
        return redirect(reverse("finding", args=[request.program.slug, only.pk], query=query))
    if pk is not None:
        report = load(request, _reports(), pk)
        other = load(request, _reports(), _counterpart(request, report) or report.finding.original_id)
        siblings = links.filter(finding=report.finding).order_by("pk").values_list("pk", "title")
        context |= _pair(request, report, other) | {"skip": skip, "siblings": list(siblings)}
    return render_desk(request, "desk/pairs/sweep.html", context)
