"""What each payee was paid in a year."""

from datetime import date

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from triage.payouts.yearly import (
    year_of,
    yearly_cells,
    yearly_totals,
    years_paid,
)
from triage.programs.access import Right
from triage.programs.days import local_day
from triage.web.access import ProgramRequest
from triage.web.forms import cleaned
from triage.web.generic import get_view, link
from triage.web.payouts.shared import download, page_of


class YearForm(forms.Form):
    year = forms.IntegerField(required=False)


@get_view(Right.APPROVE)
def yearly(request: ProgramRequest) -> HttpResponse:
    program, years = request.program, years_paid(request.program)
    year = cleaned(YearForm(request.GET))["year"] or next(iter(years), local_day(program).year)
    rows, sealed = yearly_totals(request.user, program, year)
    if "csv" in request.GET:
        return download(f"{program.slug}-paid-{year}", yearly_cells(rows, sealed, year, program.currency))
    days = {"start": date(year, 1, 1), "end": date(year, 12, 31)}
    context = {
        "year": year,
        "years": years,
        "page": page_of(request, rows),
        "sealed": sealed,
        "sums": year_of(request.user, program, year).total(),
        "paid_back_url": link(request, "awards", stage="paid_back", **days),
        "rows_url": link(request, "awards", stage="paid", **days),
    }
    return render(request, "payouts/yearly.html", context)
