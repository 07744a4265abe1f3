"""Bringing reports in by hand: a file, or one report typed into a form."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from triage.connectors.files import audit_files
from triage.connectors.files.reader import ReadOptions
from triage.connectors.models import Upload
from triage.connectors.registry import PLATFORM_CONNECTORS
from triage.findings.audits.selectors import audits_seen
from triage.findings.models import Report
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.generic import button_view, form_view, go_to, load, visible
from triage.web.refusals import refusals_on
from triage.web.sources.forms import ImportForm, ReportForm, UploadForm
from triage.workflows.importing import KNOWN_ISSUES, report_enter
from triage.workflows.uploads import (
    MAX_UPLOAD_BYTES,
    upload_add,
    upload_discard,
    upload_preview,
    upload_start,
)


def _audit_of(request: ProgramRequest, row: Upload) -> str:
    """The audit that it went into, once there is something of it to see."""
    name = row.options.get("known") and (row.options["source"] or KNOWN_ISSUES)
    audits = audits_seen(user=request.user, program=request.program)
    return name if name and audits.filter(source_name=name).exists() else ""


@form_view(Right.TRIAGE)
def choose_file(request: ProgramRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with refusals_on(form):
            added = upload_add(actor=request.user, program=request.program, file=form.cleaned_data["file"])
            return go_to(request, "upload", added.pk)
    uploads = visible(request, Upload.objects).order_by("-pk")[:20]
    audits = audits_seen(user=request.user, program=request.program)
    context = {
        "form": form,
        "uploads": uploads,
        "audits": audits,
        "limit": MAX_UPLOAD_BYTES,
        "platforms": PLATFORM_CONNECTORS.values(),
    }
    return render(request, "sources/import.html", context)


@form_view(Right.TRIAGE)
def upload(request: ProgramRequest, pk: int) -> HttpResponse:
    row = load(request, Upload.objects, pk)
    if row.state != Upload.State.PREVIEW:
        return render(request, "sources/upload.html", {"upload": row, "audit": _audit_of(request, row)})
    form = ImportForm(request.POST or None)
    if form.is_valid() and "start" in request.POST:
        with refusals_on(form):
            given = form.cleaned_data
            upload_start(
                actor=request.user,
                upload_id=pk,
                options=form.options(),
                source=given["source"],
                known=given["known"],
            )
            return go_to(request, "upload", pk)
    preview = upload_preview(row, form.options() if form.is_bound else ReadOptions())
    if audit_files.FORMAT in preview.formats:
        form.initial = {"known": True, "source": slugify(row.name.partition(".")[0]).strip("_-")[:100]}
    return render(request, "sources/preview.html", {"upload": row, "form": form, "preview": preview})


@button_view(Right.TRIAGE, "import")
def discard(request: ProgramRequest, pk: int) -> None:
    row = load(request, Upload.objects, pk)
    upload_discard(actor=request.user, upload_id=row.pk)


@form_view(Right.TRIAGE)
def enter_report(request: ProgramRequest) -> HttpResponse:
    form = ReportForm(request.POST or None, request.FILES or None, program=request.program)
    if form.is_valid():
        with refusals_on(form):
            report, _ = report_enter(
                actor=request.user,
                program_id=request.program.pk,
                incoming=form.incoming(),
                known_issue=form.cleaned_data["known_issue"],
                files=form.cleaned_data["attachments"],
            )
            messages.success(request, f"Entered as {report}. It is matched and routed in a moment.")
            # While an embargo runs, a report is hidden until it has been matched.
            if Report.objects.visible_to(request.user).filter(pk=report.pk).exists():
                return go_to(request, "report", report.pk)
            return go_to(request, "report-enter")
    return render(request, "sources/enter.html", {"form": form})
