"""The evidence settings, and asking for a report to be checked again."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from triage.evidence.configuration import on_shelf, shelf_of
from triage.evidence.models import SourceTree
from triage.evidence.signals import WEIGHTS, Kind
from triage.findings.models import Report
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm, LinesField
from triage.web.generic import form_view, go_to, load, post_view, visible
from triage.web.refusals import refusals_on
from triage.workflows import evidence


class TreeForm(forms.Form):
    asset = forms.ChoiceField()
    folder = forms.ChoiceField()
    ref = forms.CharField(label="Branch or tag", required=False, help_text="For a git clone.")


class ExcludedForm(EditForm):
    classes = LinesField(
        label="Excluded classes",
        widget=forms.Textarea(attrs={"rows": 5}),
        help_text="One a line. These only mark reports. Move them to the exclusions to reject by them too.",
    )


@form_view(Right.MANAGE)
def settings(request: ProgramRequest) -> HttpResponse:
    program, folders = request.program, on_shelf(request.program)
    tree_form = TreeForm(request.POST if "asset" in request.POST else None)
    for name, values in {"asset": [asset.name for asset in program.assets.all()], "folder": folders}.items():
        tree_form.fields[name] = forms.ChoiceField(choices=[(value, value) for value in values])
    classes = [row.name for row in program.excluded_classes.all()]
    excluded_form = ExcludedForm(
        request.POST if "classes" in request.POST else None, initial={"classes": classes}
    )
    if tree_form.is_valid():
        with refusals_on(tree_form):
            evidence.set_tree(actor=request.user, program_id=program.pk, **tree_form.cleaned_data)
            return go_to(request, "settings-evidence", saying="Saved. The tree is being indexed.")
    if excluded_form.is_valid():
        with refusals_on(excluded_form):
            names = excluded_form.cleaned_data["classes"]
            evidence.set_excluded(actor=request.user, program_id=program.pk, names=names)
            return go_to(request, "settings-evidence", saying="Saved. Open reports are being checked again.")
    context = {
        "trees": visible(request, SourceTree.objects).select_related("asset").order_by("pk"),
        "tree_form": tree_form,
        "excluded_form": excluded_form,
        "folders": folders,
        "shelf": shelf_of(program),
        "weights": [(Kind(kind).label, weight) for kind, weight in WEIGHTS.items()],
    }
    return render(request, "evidence/settings.html", context)


@post_view(Right.MANAGE)
def refresh_tree(request: ProgramRequest, pk: int) -> HttpResponse:
    evidence.refresh_tree(actor=request.user, program_id=request.program.pk, tree_id=pk)
    return go_to(request, "settings-evidence", saying="The tree is being read again.")


@post_view(Right.MANAGE)
def remove_tree(request: ProgramRequest, pk: int) -> HttpResponse:
    evidence.remove_tree(actor=request.user, program_id=request.program.pk, tree_id=pk)
    return go_to(request, "settings-evidence")


@post_view(Right.TRIAGE)
def check_again(request: ProgramRequest, pk: int) -> HttpResponse:
    load(request, Report.objects, pk)
    evidence.check_again(actor=request.user, report_id=pk)
    return go_to(request, "report", pk, saying="It is being checked. Reload in a moment.")
