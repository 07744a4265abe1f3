"""Every report, whatever finding it is in."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from triage.disclosure.viewing import views_log
from triage.findings.models import Report
from triage.web.access import ProgramRequest, program_view
from triage.web.desk.paging import window
from triage.workflows.filters import ReportFilter


@program_view()
@require_GET
def reports(request: ProgramRequest) -> HttpResponse:
    asked = ReportFilter(request.GET, Report.objects.visible_to(request.user).within(request.program))
    asked.form.fields["q"].widget = forms.SearchInput({"data-key": "/", "size": 40})
    rows = asked.qs.order_by("-submitted_at", "-pk")
    listed = window(request, rows, Report.objects.select_related("reporter", "finding").defer("body"))
    views_log(user=request.user, rows=listed.rows, via=request.path)
    given = {name: value for name, value in asked.form.cleaned_data.items() if value or value is False}
    context = {"form": asked.form, "listed": listed, "base_query": urlencode(given, doseq=True)}
    return render(request, "desk/reports.html", context)
