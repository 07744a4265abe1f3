"""The list of awards, one award, and the differences that await a decision."""

from datetime import datetime

from django import forms
from django.contrib import messages
from django.db.models import Case, Count, Sum, When
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from triage.disclosure.viewing import views_log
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
from triage.web.access import ProgramRequest, program_view
from triage.web.forms import DayField, cleaned
from triage.web.payouts.shared import back, download, page_of
from triage.web.refusals import refusals_as_messages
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
    open_ = (
        Difference.objects.visible_to(request.user)
        .within(request.program)
        .filter(state=Difference.State.OPEN)
    )
    return {
        "tabs": [(stage, label, counts[stage]) for stage, label in TABS.items()],
        "to_decide": open_.count(),
    }


@program_view()
@require_GET
def award_list(request: ProgramRequest) -> HttpResponse:
    chosen = AwardFilter(request.GET)
    asked = {name: value for name, value in cleaned(chosen.form).items() if value not in {None, ""}}
    found = chosen.chosen(request.user, request.program)
    if "csv" in request.GET:
        unsealed = Award.objects.visible_to(request.user).filter(pk__in=found.values("pk"))
        views_log(user=request.user, rows=unsealed.only("report"), via=request.path)
        return download(f"{request.program.slug}-awards", award_rows(request.user, request.program, found))
    if not asked.keys() & {"state", "q"}:
        found = found.exclude(state=Award.State.CANCELLED)
    page = page_of(request, found.order_by("-pk").values_list("pk", flat=True))
    rows = shown_with_contenders(request.user, request.program, page)
    views_log(user=request.user, rows=rows, via=request.path)
    context = _tabs(request) | {
        "page": page,
        "rows": rows,
        "total": found.exclude(state=Award.State.CANCELLED).aggregate(total=Sum(NET, default=0))["total"],
        "asked": asked,
        "narrowed": {name: request.GET[name] for name in asked if name not in IN_THE_BAR},
        "approvable": any(row.may_approve for row in rows),
    }
    return render(request, "payouts/awards.html", context)


@program_view()
@require_GET
def award_page(request: ProgramRequest, pk: int) -> HttpResponse:
    stored = award_listed(request.user, request.program, pk)
    (award,) = shown_with_contenders(request.user, request.program, [pk])
    views_log(user=request.user, rows=[award, *(each.report for each in award.contenders)], via=request.path)
    context: dict[str, object] = {"award": award, "today": local_day(request.program)}
    if Right.APPROVE in request.rights:
        context["entries"] = stored.entries.order_by("number")
    if Right.PAYEES in request.rights:
        context["items"] = stored.items.exclude(state=BatchItem.State.DROPPED)
    if not award.sealed:
        events = Event.objects.visible_to(request.user).within(request.program)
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


@program_view(Right.APPROVE)
@require_POST
def award_act(request: ProgramRequest, pk: int, action: str) -> HttpResponse:
    actor, program = request.user, request.program
    award = award_listed(actor, program, pk)
    with refusals_as_messages(request):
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
        messages.success(
            request, "The channel is set." if action == "channel" else f"{award} is {award.state}."
        )
    return back(request, "award", pk)


@program_view()
@require_GET
def differences(request: ProgramRequest) -> HttpResponse:
    found = (
        Difference.objects.visible_to(request.user)
        .within(request.program)
        .exclude(state=Difference.State.LAPSED)
    )
    found = found.select_related("award__report", "award__reporter", "decided_by").defer(
        "award__report__body"
    )
    page = page_of(request, found.order_by(Case(When(state=Difference.State.OPEN, then=0), default=1), "-pk"))
    views_log(user=request.user, rows=[difference.award for difference in page], via=request.path)
    return render(request, "payouts/differences.html", _tabs(request) | {"page": page, "deciding": True})


@program_view(Right.APPROVE)
@require_POST
def difference_decide(request: ProgramRequest, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        outcome, reason = (request.POST.get(name, "") for name in ("outcome", "reason"))
        awards.decide_difference(
            actor=request.user, program=request.program, difference_id=pk, outcome=outcome, reason=reason
        )
        messages.success(request, "Decided.")
    return back(request, "differences")
