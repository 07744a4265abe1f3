"""Settings for the program itself, its assets and its replies."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from triage.findings.wording import PLACEHOLDERS, templates_of
from triage.programs.access import Right
from triage.programs.admission import authenticator_apps
from triage.programs.models import Asset, Membership
from triage.web.access import ProgramRequest, program_view
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.web.settings.forms import AssetForm, ProgramForm, RepliesForm, posted
from triage.workflows import programs
from triage.workflows.messages import set_templates


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def program(request: ProgramRequest) -> HttpResponse:
    stored = {name: getattr(request.program, name) for name in ProgramForm.base_fields}
    form = ProgramForm(posted(request), initial=stored)
    if form.is_valid():
        with refusals_on(form):
            programs.edit(actor=request.user, program_id=request.program.pk, **form.cleaned_data)
            messages.success(request, "The settings are saved.")
            return redirect("settings", request.program.slug)
    members = Membership.objects.within(request.program).current()
    context = {
        "form": form,
        "members": members.count(),
        "without_totp": members.exclude(user__in=authenticator_apps().values("user")).count(),
        "assets": request.program.assets.count(),
    }
    return render(request, "settings/program.html", context)


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def assets(request: ProgramRequest) -> HttpResponse:
    form = AssetForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            added = programs.add_asset(actor=request.user, program_id=request.program.pk, **form.cleaned_data)
            messages.success(request, f"{added} is added.")
            return redirect("settings-assets", request.program.slug)
    reviewers = Prefetch("reviewers", Membership.objects.having(Right.TRIAGE).select_related("user"))
    rows = Asset.objects.within(request.program).prefetch_related(reviewers)
    return render(request, "settings/assets.html", {"form": form, "assets": rows})


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def asset(request: ProgramRequest, pk: int) -> HttpResponse:
    row = Asset.objects.within(request.program).get_visible(request.user, pk=pk)
    stored = {"name": row.name, "weight": row.weight, "patterns": row.patterns}
    form = AssetForm(posted(request), initial=stored)
    if form.is_valid():
        with refusals_on(form):
            saved = programs.edit_asset(actor=request.user, asset_id=row.pk, **form.cleaned_data)
            messages.success(request, f"{saved} is saved.")
            return redirect("settings-assets", request.program.slug)
    return render(request, "settings/asset.html", {"form": form, "asset": row})


@program_view(Right.MANAGE)
@require_POST
def remove_asset(request: ProgramRequest, pk: int) -> HttpResponse:
    row = Asset.objects.within(request.program).get_visible(request.user, pk=pk)
    with refusals_as_messages(request):
        programs.remove_asset(actor=request.user, asset_id=row.pk)
        messages.success(request, f"{row} is removed.")
    return redirect("settings-assets", request.program.slug)


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def replies(request: ProgramRequest) -> HttpResponse:
    form = RepliesForm(posted(request), initial=templates_of(request.program))
    if form.is_valid():
        with refusals_on(form):
            given = {key: text for key, text in form.cleaned_data.items() if key in request.POST}
            set_templates(actor=request.user, program_id=request.program.pk, texts=given)
            messages.success(request, "The replies are saved.")
            return redirect("settings-replies", request.program.slug)
    return render(request, "settings/replies.html", {"form": form, "placeholders": PLACEHOLDERS})
