"""The settings page for deadlines, the calendar and the on-call rota."""

from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.findings.deadlines.alarms import on_call
from triage.findings.deadlines.editing import WEEKDAYS, policy_described
from triage.findings.deadlines.models import Clock
from triage.findings.deadlines.policy import policy_of
from triage.findings.routing.roster import candidates_of, triagers
from triage.findings.states import Severity
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import DayField, EditForm, LinesField
from triage.web.generic import form_view, go_to, posted
from triage.web.refusals import refusals_on
from triage.workflows import routing

SEVERITIES = Severity.values[::-1]


class PolicyForm(EditForm):
    workdays = forms.MultipleChoiceField(
        label="Working days",
        choices=[(day, day.title()) for day in WEEKDAYS],
        widget=forms.CheckboxSelectMultiple,
    )
    country = forms.CharField(
        label="Public holidays of", required=False, help_text="A country or region code, such as US or DE-BY."
    )
    holidays = LinesField(label="Other days off", help_text="One date on each line, such as 2027-12-24.")
    critical_hours = forms.FloatField(label="Hours to answer and triage", help_text="Weekends included.")
    acknowledge_minutes = forms.IntegerField(
        label="Minutes to acknowledge", help_text="Then the leads are mailed."
    )
    on_call = LinesField(
        label="On-call rota", help_text="One username on each line. With none, the finding’s owner is mailed."
    )
    rota_starts = DayField(label="First shift starts", required=False)
    shift_days = forms.IntegerField(label="Days in a shift")

    def __init__(self, data: Any, described: dict[str, Any]) -> None:
        super().__init__(data, initial=described)
        for kind, label in Clock.Kind.choices:
            self.fields[kind] = _days(f"{label}, any severity", required=True)
            for severity in SEVERITIES:
                name = f"by_severity.{severity}.{kind}"
                self.fields[name] = _days(f"{label}, {severity}", required=False)
                self.initial[name] = described["by_severity"].get(severity, {}).get(kind)
        for name, value in self.initial.items():
            if isinstance(value, float):
                self.initial[name] = f"{value:g}"

    def clean_holidays(self) -> list[date]:
        days = []
        for line in self.cleaned_data["holidays"]:
            try:
                days.append(date.fromisoformat(line))
            except ValueError:
                raise forms.ValidationError(f"“{line}” is not a date such as 2027-12-24.") from None
        return days

    def grid(self) -> list[tuple[str, list[tuple[str, forms.BoundField]]]]:
        prefixes = {"any severity": ""} | {severity: f"by_severity.{severity}." for severity in SEVERITIES}
        return [
            (label, [(heading, self[prefix + kind]) for heading, prefix in prefixes.items()])
            for kind, label in Clock.Kind.choices
        ]

    def values(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        by_severity = {
            severity: {kind: given.pop(f"by_severity.{severity}.{kind}") for kind in Clock.Kind.values}
            for severity in SEVERITIES
        }
        return given | {"by_severity": by_severity}


def _days(label: str, *, required: bool) -> forms.FloatField:
    widget = forms.NumberInput(attrs={"aria-label": label, "class": "days"})
    return forms.FloatField(required=required, widget=widget)


@form_view(Right.MANAGE)
def edit(request: ProgramRequest) -> HttpResponse:
    program, policy = request.program, policy_of(request.program)
    form = PolicyForm(posted(request), policy_described(policy))
    if form.is_valid():
        with refusals_on(form):
            routing.set_policy(actor=request.user, program_id=program.pk, values=form.values())
            messages.success(request, "Saved. Running deadlines follow the new settings.")
            return go_to(request, "settings-deadlines")
    context = {
        "form": form,
        "severities": SEVERITIES,
        "on_call": on_call(policy, candidates_of(program)),
        "sends_mail": settings.BOUNTY_SENDS_MAIL,
        "unreachable": triagers(program.pk).filter(user__email="").values_list("user__username", flat=True),
    }
    return render(request, "routing/policy.html", context, status=422 if form.errors else 200)
