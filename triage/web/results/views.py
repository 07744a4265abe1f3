"""The results report: one HTML file with its styles, font and charts inside, and no script."""

import base64
import hashlib
from pathlib import Path

from csp.decorators import csp_replace
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe

from triage.programs.days import Period
from triage.results.figures import results_of
from triage.web.access import ProgramRequest
from triage.web.forms import PeriodForm
from triage.web.generic import get_view
from triage.web.results.sections import charts_of

STATIC = Path(__file__).parent.parent / "static"


def _styles() -> str:
    font = base64.b64encode((STATIC / "vendor/inter/inter-latin-wght-normal.woff2").read_bytes()).decode()
    face = (
        f"@font-face {{ font-family: Inter; font-weight: 100 900; src: url(data:font/woff2;base64,{font}); }}"
    )
    sheets = [(STATIC / name).read_text("utf-8") for name in ("triage/charts.css", "results/report.css")]
    return "\n".join([face, *sheets])


STYLES = _styles()
STYLES_HASH = base64.b64encode(hashlib.sha256(STYLES.encode()).digest()).decode()


@get_view()
@csp_replace({"style-src": [f"'sha256-{STYLES_HASH}'"], "font-src": ["data:"]})  # type: ignore[arg-type]
def results(request: ProgramRequest) -> HttpResponse:
    form, context = PeriodForm(request.GET), {}
    if form.is_valid():
        figures = results_of(Period(request.program, **form.cleaned_data))
        context = {"results": figures, "charts": charts_of(figures)}
    download = bool(context) and "download" in request.GET
    page = context | {"styles": mark_safe(STYLES), "form": None if download else form}
    response = render(request, "results/report.html", page, status=200 if context else 400)
    if download:
        name = f"{request.program.slug}-results-{figures['start']}-to-{figures['end']}.html"
        response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
