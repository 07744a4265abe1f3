"""A lead's pages for matching."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.dedup.thresholds import DEFAULT_THRESHOLD, LOWEST_THRESHOLD
from triage.findings.matching.reclustering import RUNNING, move_counts
from triage.findings.matching.record import track_record
from triage.findings.models import Recluster, ReclusterMove
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm
from triage.web.generic import form_view, get_view, go_to, load, paginate, post_view, posted, visible
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.workflows import reclustering

MOVES_PER_PAGE = 50


class MatchingForm(EditForm):
    automatic_links = forms.BooleanField(
        required=False,
        label="Link sure duplicates automatically",
        help_text="Each link still waits for a one-key check. "
        "If off, every report opens a finding, with suggestions.",
    )
    threshold = forms.FloatField(
        required=False,
        widget=forms.NumberInput({"step": "any", "placeholder": DEFAULT_THRESHOLD}),
        help_text=f"The probability that counts as sure, from {LOWEST_THRESHOLD} to 1. "
        f"Higher makes fewer links, and fewer wrong ones. Empty means {DEFAULT_THRESHOLD}.",
    )


@form_view(Right.MANAGE)
def matching_settings(request: ProgramRequest) -> HttpResponse:
    program = request.program
    current = {"automatic_links": program.automatic_links, "threshold": program.link_threshold}
    form = MatchingForm(posted(request), initial=current)
    if form.is_valid():
        with refusals_on(form):
            reclustering.configure_matching(actor=request.user, program_id=program.pk, **form.cleaned_data)
            messages.success(
                request, "Saved. It holds for reports from now on; recluster to apply it to earlier ones."
            )
            return go_to(request, "settings-matching")
    total, bands = track_record(user=request.user, program=program)
    runs = visible(request, Recluster.objects).exclude(state=Recluster.State.DISCARDED)
    context = {"form": form, "total": total, "bands": bands, "run": runs.order_by("pk").last()}
    return render(request, "matching/settings.html", context)


@post_view(Right.MANAGE)
def recluster_preview(request: ProgramRequest) -> HttpResponse:
    with refusals_as_messages(request):
        run = reclustering.preview(actor=request.user, program_id=request.program.pk)
        return go_to(request, "recluster", run.pk)
    return go_to(request, "settings-matching")


@get_view(Right.MANAGE)
def recluster(request: ProgramRequest, pk: int) -> HttpResponse:
    run = load(request, Recluster.objects, pk)
    moves = ReclusterMove.objects.visible_to(request.user).filter(recluster=run)
    rows = moves.select_related("report", "other").defer("report__body", "other__body")
    context = {
        "run": run,
        "running": run.state in RUNNING,
        "counts": move_counts(moves),
        "page": paginate(request, rows, MOVES_PER_PAGE),
    }
    return render(request, "matching/recluster.html", context)


@post_view(Right.MANAGE)
def conclude(request: ProgramRequest, pk: int, apply: bool) -> HttpResponse:
    run = load(request, Recluster.objects, pk)
    with refusals_as_messages(request):
        reclustering.conclude(actor=request.user, recluster_id=run.pk, apply=apply)
    return go_to(request, "recluster", pk) if apply else go_to(request, "settings-matching")
