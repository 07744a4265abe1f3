"""Every report, whatever finding it is in."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from triage.findings.models import Report
from triage.web.access import ProgramRequest
from triage.web.desk.paging import window
from triage.web.generic import get_view, log_views, visible
from triage.workflows.filters import ReportFilter


@get_view()
def reports(request: ProgramRequest) -> HttpResponse:
    asked = ReportFilter(request.GET, visible(request, Report.objects))
    asked.form.fields["q"].widget = forms.SearchInput({"data-key": "/", "size": 40})
    rows = asked.qs.order_by("-submitted_at", "-pk")
    listed = window(request, rows, Report.objects.select_related("reporter", "finding").defer("body"))
    log_views(request, listed.rows)
    given = {name: value for name, value in asked.form.cleaned_data.items() if value or value is False}
    context = {"form": asked.form, "listed": listed, "base_query": urlencode(given, doseq=True)}
    return render(request, "desk/reports.html", context)
