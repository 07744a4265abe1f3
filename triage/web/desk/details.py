"""Editing a finding's title, weakness, asset and tags."""

import re
from typing import Any, cast

from django import forms
from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from triage.findings.models import Finding
from triage.programs.access import Right
from triage.programs.models import Asset, User
from triage.web.access import ProgramRequest
from triage.web.desk.acting import Done, desk_action
from triage.web.desk.filters import tags_of
from triage.web.desk.weaknesses import cwe_label, cwe_names
from triage.web.forms import untouched
from triage.web.generic import get_view, load, log_views
from triage.workflows import verdicts

_CWE = re.compile(r"(?:CWE-?)?([0-9]{1,5})\b", re.IGNORECASE)


class DetailsForm(forms.Form):
    title = forms.CharField(required=False)
    cwe = forms.CharField(required=False, label="Weakness")
    asset = forms.CharField(required=False)
    tags = forms.CharField(required=False)

    def clean_cwe(self) -> int | None:
        text = self.cleaned_data["cwe"]
        if not text:
            return None
        if found := _CWE.match(text):
            return int(found[1])
        raise forms.ValidationError("Pick one from the list, or type its number.")

    def clean_tags(self) -> list[str]:
        return self.cleaned_data["tags"].split(",")

    def clean(self) -> dict[str, Any]:
        data = cast(QueryDict, self.data)
        changed = {
            name: value
            for name, value in self.cleaned_data.items()
            if name in data and not untouched(data, name)
        }
        return changed | {"no_cwe": changed.get("cwe", 0) is None}


@get_view(Right.TRIAGE)
def details(request: ProgramRequest, pk: int) -> HttpResponse:
    finding = load(request, Finding.objects, pk)
    log_views(request, [finding])
    context = {
        "finding": finding,
        "weakness": cwe_label(finding.cwe),
        "weaknesses": map(cwe_label, cwe_names()),
        "assets": Asset.objects.within(request.program),
        "own_tags": ", ".join(tag.name for tag in finding.tags.all()),
        "tags": tags_of(request),
    }
    return render(request, "desk/dialogs/details.html", context)


@desk_action(Finding.objects, DetailsForm)
def describe(actor: User, finding: Finding, **values: Any) -> Done:
    change = verdicts.describe(actor=actor, finding_id=finding.pk, **values)
    return Done(
        change, f"Saved the details of {finding}." if change.events else "Nothing changed.", finding.pk
    )
