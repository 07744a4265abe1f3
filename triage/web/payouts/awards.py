"""The list of awards, one award, and the differences that await a decision."""

from datetime import datetime

from django import forms
from django.db.models import Case, Count, Sum, When
from django.http import HttpResponse
from django.shortcuts import render

from triage.findings.actions import Action, Trait
from triage.findings.history import sentence
from triage.findings.models import Event
from triage.payouts.figures import NET
from triage.payouts.filters import STAGES, AwardFilter
from triage.payouts.listing import award_listed, award_rows, shown_with_contenders
from triage.payouts.models import Award, BatchItem, Difference
from triage.payouts.movement import payee_of
from triage.programs.access import Right
from triage.programs.days import local_day, local_start
from triage.web.access import ProgramRequest
from triage.web.forms import DayField, cleaned
from triage.web.generic import button_view, get_view, log_views, visible
from triage.web.payouts.shared import download, page_of
from triage.workflows.payouts import awards

TABS = {
    "waiting": "Awaiting approval",
    "committed": "Approved, unpaid",
    "stuck": "Held or failed",
    "paid": "Paid",
}
IN_THE_BAR = frozenset({"stage", "q", "start", "end"})


def _tabs(request: ProgramRequest) -> dict[str, object]:
    listed = Award.objects.listed_for(request.user, request.program)
    counts = listed.aggregate(**{stage: Count("pk", filter=STAGES[stage]) for stage in TABS})
    open_ = visible(request, Difference.objects).filter(state=Difference.State.OPEN)
    return {
        "tabs": [(stage, label, counts[stage]) for stage, label in TABS.items()],
        "to_decide": open_.count(),
    }


@get_view()
def award_list(request: ProgramRequest) -> HttpResponse:
    chosen = AwardFilter(request.GET)
    asked = {name: value for name, value in cleaned(chosen.form).items() if value not in {None, ""}}
    found = chosen.chosen(request.user, request.program)
    if "csv" in request.GET:
        unsealed = Award.objects.visible_to(request.user).filter(pk__in=found.values("pk"))
        log_views(request, unsealed.only("report"))
        return download(f"{request.program.slug}-awards", award_rows(request.user, request.program, found))
    if not asked.keys() & {"state", "q"}:
        found = found.exclude(state=Award.State.CANCELLED)
    page = page_of(request, found.order_by("-pk").values_list("pk", flat=True))
    rows = shown_with_contenders(request.user, request.program, page)
    log_views(request, rows)
    context = _tabs(request) | {
        "page": page,
        "rows": rows,
        "total": found.exclude(state=Award.State.CANCELLED).aggregate(total=Sum(NET, default=0))["total"],
        "asked": asked,
        "narrowed": {name: request.GET[name] for name in asked if name not in IN_THE_BAR},
        "approvable": any(row.may_approve for row in rows),
    }
    return render(request, "payouts/awards.html", context)


@get_view()
def award_page(request: ProgramRequest, pk: int) -> HttpResponse:
    stored = award_listed(request.user, request.program, pk)
    (award,) = shown_with_contenders(request.user, request.program, [pk])
    log_views(request, [award, *(each.report for each in award.contenders)])
    context: dict[str, object] = {"award": award, "today": local_day(request.program)}
    if Right.APPROVE in request.rights:
        context["entries"] = stored.entries.order_by("number")
    if Right.PAYEES in request.rights:
        context["items"] = stored.items.exclude(state=BatchItem.State.DROPPED)
    if not award.sealed:
        events = visible(request, Event.objects)
        events = events.filter(action__in=Action.having(Trait.AWARD), data__award=pk).select_related("actor")
        context["history"] = [(event, sentence(event)) for event in events]
        context["differences"] = stored.differences.filter(state=Difference.State.OPEN)
        if Right.APPROVE in request.rights and (payee := payee_of(stored.reporter_id)) and payee.held:
            context["payee_hold"] = {"version": payee.version, "by": list(payee.changed_by.all())}
    return render(request, "payouts/award.html", context)


class ActionForm(forms.Form):
    reason = forms.CharField(required=False)
    reference = forms.CharField(required=False)
    fee = forms.CharField(required=False)
    paid_on = DayField(label="Paid on", required=False)
    on_platform = forms.BooleanField(required=False)


@button_view(Right.APPROVE, "award", same_pk=True)
def award_act(request: ProgramRequest, pk: int, action: str) -> str:
    actor, program = request.user, request.program
    award = award_listed(actor, program, pk)
    given = cleaned(ActionForm(request.POST))
    if action == "pay":
        day: datetime | None = None
        if given["paid_on"] not in {None, local_day(program)}:
            day = local_start(program, given["paid_on"])
        awards.pay(
            actor=actor,
            program=program,
            award_id=pk,
            reference=given["reference"],
            fee=given["fee"],
            paid_at=day,
        )
    elif action == "channel":
        awards.route(actor=actor, program=program, award_id=pk, on_platform=given["on_platform"])
    else:
        awards.move(actor=actor, program=program, award_id=pk, action=action, reason=given["reason"])
    award.refresh_from_db()
    return "The channel is set." if action == "channel" else f"{award} is {award.state}."


@get_view()
def differences(request: ProgramRequest) -> HttpResponse:
    found = visible(request, Difference.objects).exclude(state=Difference.State.LAPSED)
    found = found.select_related("award__report", "award__reporter", "decided_by").defer(
        "award__report__body"
    )
    page = page_of(request, found.order_by(Case(When(state=Difference.State.OPEN, then=0), default=1), "-pk"))
    log_views(request, [difference.award for difference in page])
    return render(request, "payouts/differences.html", _tabs(request) | {"page": page, "deciding": True})


@button_view(Right.APPROVE, "differences")
def difference_decide(request: ProgramRequest, pk: int) -> str:
    outcome, reason = (request.POST.get(name, "") for name in ("outcome", "reason"))
    awards.decide_difference(
        actor=request.user, program=request.program, difference_id=pk, outcome=outcome, reason=reason
    )
    return "Decided."
