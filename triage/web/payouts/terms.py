"""The bounty settings: budget, table, policy, campaigns and controls."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from triage.payouts.models import Campaign
from triage.payouts.rules import Rules, in_force
from triage.payouts.what_if import Comparison, cost_compare
from triage.programs.access import Right
from triage.programs.models import Asset
from triage.web.access import ProgramRequest
from triage.web.generic import form_view, go_to, post_view
from triage.web.payouts.terms_forms import (
    SEVERITIES,
    BudgetForm,
    CampaignForm,
    ControlsForm,
    PolicyForm,
    TableForm,
)
from triage.web.refusals import refusals_on
from triage.workflows.payouts import terms


@form_view(Right.MANAGE)
def bounties(request: ProgramRequest) -> HttpResponse:
    program, rules, sent = request.program, Rules.of(request.program), request.POST.get("form", "")

    def data(name: str) -> Any:
        return request.POST if sent == name else None

    plain_forms = {"budget": BudgetForm, "policy": PolicyForm, "controls": ControlsForm}
    all_forms: dict[str, forms.Form] = {
        name: form(program.currency, data(name), initial=vars(rules.terms))
        for name, form in plain_forms.items()
    }
    all_forms["table"] = TableForm(program, in_force(rules.versions, timezone.now()).rates, data("table"))
    all_forms["campaign"] = CampaignForm(program, data("campaign"))
    comparison = None
    if (form := all_forms.get(sent)) and form.is_valid():
        with refusals_on(form):
            if "compare" in request.POST:
                comparison = _compare(request, form)
            else:
                _save(request, form)
                return go_to(request, "settings-bounties", saying="Saved.")
    names = dict(Asset.objects.within(program).values_list("pk", "name"))
    versions = [
        (
            version.effective_from,
            [
                (
                    names.get(pk or 0, "All assets"),
                    [version.rates.get((pk, severity)) for severity in SEVERITIES],
                )
                for pk in sorted({pk for pk, _ in version.rates}, key=lambda pk: pk or 0)
            ],
        )
        for version in reversed(rules.versions)
    ]
    context = {
        "forms": all_forms,
        "severities": SEVERITIES,
        "versions": versions,
        "campaigns": Campaign.objects.within(program).select_related("asset"),
        "comparison": comparison,
        "compared": sent if comparison else "",
    }
    return render(request, "payouts/settings.html", context)


def _compare(request: ProgramRequest, form: forms.Form) -> Comparison:
    policy = form.cleaned_data if isinstance(form, PolicyForm) else {}
    rates = form.rates() if isinstance(form, TableForm) else None
    return cost_compare(request.user, request.program, policy=policy, rates=rates)


def _save(request: ProgramRequest, form: forms.Form) -> None:
    actor, program, given = request.user, request.program, form.cleaned_data
    if isinstance(form, TableForm):
        terms.set_table(
            actor=actor, program=program, rates=form.rates(), effective_from=given["effective_from"]
        )
    elif isinstance(form, CampaignForm):
        terms.set_campaign(actor=actor, program=program, **given)
    else:
        terms.set_terms(actor=actor, program=program, **given)


@post_view(Right.MANAGE)
def campaign_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    terms.remove_campaign(actor=request.user, program=request.program, campaign_id=pk)
    return go_to(request, "settings-bounties")
