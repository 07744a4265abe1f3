"""Every report, whatever finding it is in."""

from urllib.parse import urlencode

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from triage.disclosure.viewing import views_log
from triage.findings.models import Report
from triage.findings.search.selectors import search_reports
from triage.web.access import ProgramRequest, program_view
from triage.web.desk.filters import choice
from triage.web.desk.paging import window

KINDS = {
    "automatic": ("Link to check", Q(link=Report.Link.AUTOMATIC)),
    "unmatched": ("Not matched yet", Q(finding=None)),
    "known": ("Known issue", Q(known_issue=True)),
    **{value: (label, Q(disposition=value)) for value, label in Report.Disposition.choices},
}


class ReportFilter(forms.Form):
    q = forms.CharField(
        required=False, label="Search", widget=forms.SearchInput({"data-key": "/", "size": 40})
    )
    kind = choice([(name, label) for name, (label, _) in KINDS.items()], "Show")


@program_view()
@require_GET
def reports(request: ProgramRequest) -> HttpResponse:
    form = ReportFilter(request.GET)
    form.is_valid()
    rows = Report.objects.visible_to(request.user).within(request.program)
    if kind := form.cleaned_data.get("kind"):
        rows = rows.filter(KINDS[kind][1])
    rows = search_reports(rows, form.cleaned_data.get("q", "")).order_by("-submitted_at", "-pk")
    listed = window(request, rows, Report.objects.select_related("reporter", "finding").defer("body"))
    views_log(user=request.user, rows=listed.rows, via=request.path)
    context = {"form": form, "listed": listed, "base_query": urlencode(form.cleaned_data)}
    return render(request, "desk/reports.html", context)
