"""Settings for the program itself and its assets."""

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render

from triage.programs.access import Right
from triage.programs.admission import authenticator_apps
from triage.programs.models import Asset, Membership
from triage.web.access import ProgramRequest
from triage.web.generic import button_view, form_view, go_to, load, posted
from triage.web.refusals import refusals_on
from triage.web.settings.forms import AssetForm, ProgramForm
from triage.workflows import programs


@form_view(Right.MANAGE)
def program(request: ProgramRequest) -> HttpResponse:
    stored = {name: getattr(request.program, name) for name in ProgramForm.base_fields}
    form = ProgramForm(posted(request), initial=stored)
    if form.is_valid():
        with refusals_on(form):
            programs.edit(actor=request.user, program_id=request.program.pk, **form.cleaned_data)
            return go_to(request, "settings", saying="The settings are saved.")
    members = Membership.objects.within(request.program).current()
    context = {
        "form": form,
        "members": members.count(),
        "without_totp": members.exclude(user__in=authenticator_apps().values("user")).count(),
        "assets": request.program.assets.count(),
    }
    return render(request, "settings/program.html", context)


@form_view(Right.MANAGE)
def assets(request: ProgramRequest) -> HttpResponse:
    form = AssetForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            added = programs.add_asset(actor=request.user, program_id=request.program.pk, **form.cleaned_data)
            return go_to(request, "settings-assets", saying=f"{added} is added.")
    reviewers = Prefetch("reviewers", Membership.objects.having(Right.TRIAGE).select_related("user"))
    rows = Asset.objects.within(request.program).prefetch_related(reviewers)
    return render(request, "settings/assets.html", {"form": form, "assets": rows})


@form_view(Right.MANAGE)
def asset(request: ProgramRequest, pk: int) -> HttpResponse:
    row = load(request, Asset.objects, pk)
    stored = {"name": row.name, "weight": row.weight, "patterns": row.patterns}
    form = AssetForm(posted(request), initial=stored)
    if form.is_valid():
        with refusals_on(form):
            saved = programs.edit_asset(actor=request.user, asset_id=row.pk, **form.cleaned_data)
            return go_to(request, "settings-assets", saying=f"{saved} is saved.")
    return render(request, "settings/asset.html", {"form": form, "asset": row})


@button_view(Right.MANAGE, "settings-assets")
def remove_asset(request: ProgramRequest, pk: int) -> str:
    row = load(request, Asset.objects, pk)
    programs.remove_asset(actor=request.user, asset_id=row.pk)
    return f"{row} is removed."
