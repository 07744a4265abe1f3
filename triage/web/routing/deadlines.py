"""The list of deadlines, and acknowledging a possible critical."""

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import render

from triage.findings.deadlines.alarms import on_call
from triage.findings.deadlines.models import Alarm, Clock
from triage.findings.deadlines.policy import policy_of
from triage.findings.models import Finding
from triage.findings.routing.roster import candidates_of
from triage.findings.routing.workload import CLOCK_VIEWS, Rows
from triage.programs.access import Right
from triage.results.overview import has_money
from triage.web.access import ProgramRequest
from triage.web.generic import button_view, get_view, load, log_views, visible
from triage.web.routing.forms import PeriodFilters
from triage.web.routing.listing import csv_file, page_of, wants_csv
from triage.workflows import routing

ALARMS_SHOWN = 20


class ClockFilters(PeriodFilters):
    view = forms.ChoiceField(choices=list(CLOCK_VIEWS.items()))
    kind = forms.ChoiceField(
        label="Deadline",
        choices=[("", "Any"), *Clock.Kind.choices],
        widget=forms.Select(attrs={"data-autosubmit": True}),
    )
    member = forms.CharField()


@get_view()
def deadlines(request: ProgramRequest) -> HttpResponseBase:
    program, form = request.program, ClockFilters(request.GET)
    if not has_money(program):
        kinds = form.fields["kind"].widget
        kinds.choices = [choice for choice in kinds.choices if choice[0] != Clock.Kind.BOUNTY]
    view = form.cleaned_data["view"] or "running"
    rows = Rows(request.user, program, form.period(program))
    clocks = rows.deadlines(view, kind=form.cleaned_data["kind"], member=form.cleaned_data["member"])
    clocks = clocks.order_by("-due_at" if view in Clock.STOPPED else "due_at", "finding", "pk")
    if wants_csv(request):
        return _csv(request, clocks)
    alarms = visible(request, Alarm.objects).sounding().select_related("finding", "called")
    shown, members = list(alarms.order_by("pk")[:ALARMS_SHOWN]), candidates_of(program)
    log_views(request, shown)
    context = {
        "form": form,
        "view": view,
        "views": CLOCK_VIEWS,
        "stopped": view in Clock.STOPPED,
        "page": page_of(request, clocks.prefetch_related("finding__owner")),
        "alarms": shown,
        "members": members,
        "on_call": on_call(policy_of(program), members),
    }
    return render(request, "routing/deadlines.html", context)


def _csv(request: ProgramRequest, clocks: QuerySet[Clock]) -> HttpResponseBase:
    columns = (
        "finding",
        "report",
        "kind",
        "status",
        "finding__owner__username",
        "started_at",
        "due_at",
        "halted_at",
    )
    rows = (
        (f"F-{finding_id}", report_id and f"R-{report_id}", *rest)
        for finding_id, report_id, *rest in clocks.values_list(*columns).iterator()
    )
    header = ("finding", "report", "deadline", "status", "owner", "started", "due", "paused or done")
    return csv_file(request, "deadlines", header, rows)


@button_view(Right.TRIAGE, "finding", same_pk=True)
def acknowledge(request: ProgramRequest, pk: int) -> str:
    finding = load(request, Finding.objects, pk)
    routing.acknowledge(actor=request.user, finding_id=pk)
    return f"{finding} is acknowledged. Its deadlines run on."
