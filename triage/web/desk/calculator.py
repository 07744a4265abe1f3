"""The CVSS calculator. The browser only picks metrics: every score is computed here."""

from contextlib import suppress
from typing import Any

from cvss import constants3, constants4
from django import forms
from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.findings.models import Finding
from triage.findings.scoring import score_vector
from triage.programs.access import Right
from triage.programs.models import User
from triage.web.access import ProgramRequest
from triage.web.desk.acting import Done, desk_action
from triage.web.desk.frame import swapping
from triage.web.generic import get_view, load
from triage.workflows import verdicts

EDITIONS = {"3.1": constants3, "4.0": constants4}
# What a metric is until someone picks it: easy to reach, with no impact. The rest start at N.
_STARTS = {"AC": "L", "S": "U"}


class VectorForm(forms.Form):
    cvss_vector = forms.CharField(required=False, label="Vector")


def _vector_from(picks: QueryDict) -> str:
    edition = "4.0" if picks.get("edition") == "4.0" else "3.1"
    constants, parts = EDITIONS[edition], [f"CVSS:{edition}"]
    for metric in constants.METRICS_MANDATORY:
        valid = picks.get(metric) in constants.METRICS_VALUE_NAMES[metric]
        parts.append(f"{metric}:{picks[metric] if valid else _STARTS.get(metric, 'N')}")
    return "/".join(parts)


def _calculation(vector: str) -> dict[str, Any]:
    edition = "4.0" if vector.startswith("CVSS:4") else "3.1"
    constants = EDITIONS[edition]
    picks = dict(part.partition(":")[::2] for part in vector.split("/"))
    metrics = [
        {
            "name": metric,
            "label": constants.METRICS_ABBREVIATIONS[metric].replace("System Impact", "system:"),
            "values": constants.METRICS_VALUE_NAMES[metric].items(),
            "picked": picks.get(metric),
        }
        for metric in constants.METRICS_MANDATORY
    ]
    shown = {"vector": vector, "edition": edition, "editions": list(EDITIONS), "metrics": metrics}
    try:
        return shown | {"score": score_vector(vector)}
    except BadInput as error:
        return shown | {"error": error}


@get_view(Right.TRIAGE)
def calculator(request: ProgramRequest, pk: int) -> HttpResponse:
    finding = load(request, Finding.objects, pk)
    vector, claimed = storable(request.GET.get("cvss_vector", finding.cvss_vector)).strip(), False
    if "edition" in request.GET:
        vector = _vector_from(request.GET)
    elif not vector and finding.original:
        with suppress(BadInput):
            vector, claimed = score_vector(finding.original.cvss_vector).vector, True
    context = {"finding": finding, "claimed": claimed, **_calculation(vector or _vector_from(request.GET))}
    template = "calculation" if swapping(request) == "calculation" else "calculator"
    return render(request, f"desk/dialogs/{template}.html", context)


@desk_action(Finding.objects, VectorForm)
def grade(actor: User, finding: Finding, **values: Any) -> Done:
    change = verdicts.decide(actor=actor, finding_id=finding.pk, reply=False, **values)
    now = change.finding(finding.pk)
    text = f"{finding} scores {now.cvss_score}, {now.severity}." if now.cvss_vector else "Removed the score."
    return Done(change, text, finding.pk)
