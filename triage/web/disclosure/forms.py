from typing import Any

from django import forms
from django.db import models

from triage.disclosure.models import Credit, Impact, Part
from triage.disclosure.parts import creditable
from triage.findings.models import Finding
from triage.programs.models import Membership
from triage.web.forms import DayField, EditForm

LABELS = {
    "description": "What an attacker can do",
    "shown": "Where it was shown",
    "report": "The report that showed it",
    "confirmed": "We have confirmed it. The finding's severity follows its worst confirmed impact.",
}


def part_form(model: type[Part], finding: Finding, data: Any, initial: dict[str, Any]) -> forms.Form:
    """The model's own fields on a plain form: checking and saving are the workflow's."""
    form = EditForm(data, initial=initial)
    form.fields = forms.fields_for_model(model, model.editable, labels=LABELS)
    for field in form.fields.values():
        if isinstance(field, forms.DateField):
            field.widget = DayField().widget
    choices: dict[type[Part], tuple[str, models.QuerySet]] = {
        Impact: ("report", finding.reports.select_related("reporter").defer("body").in_line()),
        Credit: ("reporter", creditable(finding)),
    }
    if model in choices:
        name, rows = choices[model]
        form.fields[name] = _Choice(rows, label=form.fields[name].label, required=form.fields[name].required)
    return form


class _Choice(forms.ModelChoiceField):
    def label_from_instance(self, obj: models.Model) -> str:
        author = getattr(obj, "reporter", None)
        return f"{obj}, from {author}" if author else str(obj)


class EmbargoForm(EditForm):
    members = forms.MultipleChoiceField(
        label="Who may see it",
        widget=forms.CheckboxSelectMultiple,
        help_text="At least one reviewer or lead. If you leave yourself out, you lose it too.",
        error_messages={"required": "An embargo needs at least one member. To end it, lift it."},
    )
    reason = forms.CharField(required=False)

    def __init__(self, data: Any, *, finding: Finding, initial: list[str]) -> None:
        super().__init__(data, initial={"members": initial})
        members = Membership.objects.current().filter(program=finding.program_id).order_by("user__username")
        self.fields["members"].choices = [  # type: ignore[attr-defined]
            (name, f"{name} ({role})") for name, role in members.values_list("user__username", "role")
        ]
