"""Forms only read what was typed. The services check it, for files and the API alike."""

from typing import Any

from django import forms
from django.http import QueryDict

from triage.findings.routing.models import TEAM_PREFIX, Team
from triage.findings.routing.roster import triagers
from triage.findings.routing.workload import ClosedPeriod
from triage.programs.models import Program
from triage.web.forms import PeriodForm, cleaned


def choices_set(form: forms.BaseForm, name: str, choices: list[Any]) -> None:
    field = form.fields[name]
    assert isinstance(field, forms.ChoiceField)
    field.choices = choices


def member_choices(program: Program) -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(triagers(program.pk).values_list("user__username", flat=True))]


def destination_choices(program: Program) -> list[tuple[str, Any]]:
    teams = [(f"{TEAM_PREFIX}{team}", f"Team {team}") for team in Team.objects.within(program)]
    return [*teams, *member_choices(program)]


class Filters(forms.Form):
    """A query string. A value that cannot be read is refused by name."""

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query)
        for field in self.fields.values():
            field.required = False
        cleaned(self)


class PeriodFilters(Filters, PeriodForm):
    def period(self, program: Program) -> ClosedPeriod:
        """Also fills the fields in, so that the page shows the days that it counts."""
        period = ClosedPeriod.of(program, self.cleaned_data["start"], self.cleaned_data["end"])
        self.data = {**dict(self.data.items()), "start": period.start, "end": period.end}
        return period
