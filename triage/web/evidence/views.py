"""The evidence settings, and asking for a report to be checked again."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from triage.evidence.checks import WEIGHTS
from triage.evidence.configuration import on_shelf, shelf_of
from triage.evidence.models import SourceTree
from triage.evidence.signals import Kind
from triage.findings.models import Report
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.forms import EditForm, LinesField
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
        help_text="One a line, such as self-XSS or CWE-1021. Titles and weaknesses are searched for them.",
    )


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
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
            messages.success(request, "Saved. The tree is being indexed.")
            return redirect(request.path)
    if excluded_form.is_valid():
        with refusals_on(excluded_form):
            names = excluded_form.cleaned_data["classes"]
            evidence.set_excluded(actor=request.user, program_id=program.pk, names=names)
            messages.success(request, "Saved. Open reports are being checked again.")
            return redirect(request.path)
    context = {
        "trees": SourceTree.objects.visible_to(request.user)
        .within(program)
        .select_related("asset")
        .order_by("pk"),
        "tree_form": tree_form,
        "excluded_form": excluded_form,
        "folders": folders,
        "shelf": shelf_of(program),
        "weights": [(Kind(kind).label, weight) for kind, weight in WEIGHTS.items()],
    }
    return render(request, "evidence/settings.html", context)


@program_view(Right.MANAGE)
@require_POST
def refresh_tree(request: ProgramRequest, pk: int) -> HttpResponse:
    evidence.refresh_tree(actor=request.user, program_id=request.program.pk, tree_id=pk)
    messages.success(request, "The tree is being read again.")
    return redirect("settings-evidence", request.program.slug)


@program_view(Right.MANAGE)
@require_POST
def remove_tree(request: ProgramRequest, pk: int) -> HttpResponse:
    evidence.remove_tree(actor=request.user, program_id=request.program.pk, tree_id=pk)
    return redirect("settings-evidence", request.program.slug)


@program_view(Right.TRIAGE)
@require_POST
def check_again(request: ProgramRequest, pk: int) -> HttpResponse:
    Report.objects.within(request.program).get_visible(request.user, pk=pk)
    evidence.check_again(actor=request.user, report_id=pk)
    messages.success(request, "It is being checked. Reload in a moment.")
    return redirect("report", request.program.slug, pk)
