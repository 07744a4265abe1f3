"""The bounty settings: budget, table, policy, campaigns and controls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from triage.payouts.models import BountyTable, Campaign, PastBudget
from triage.payouts.rules import Rules, in_force
from triage.payouts.terms import rates_of
from triage.payouts.what_if import Comparison, cost_compare
from triage.programs.access import Right
from triage.programs.models import Asset, Program
from triage.web.access import ProgramRequest
from triage.web.generic import button_view, form_view, link, load, post_view, posted
from triage.web.payouts.terms_forms import (
    SEVERITIES,
    BudgetForm,
    CampaignForm,
    ControlsForm,
    PastBudgetForm,
    PolicyForm,
    TableForm,
)
from triage.web.payouts.weighing import Ask, button_press, form_save, submitted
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
    all_forms["past"] = PastBudgetForm(program.currency, data("past"))
    comparison = None
    if (form := all_forms.get(sent)) and submitted(request, form):
        with refusals_on(form):
            if "compare" not in request.POST:
                return _save(request, form)
            comparison = _compare(request, form)
    context = {
        "forms": all_forms,
        "severities": SEVERITIES,
        "versions": _versions(program),
        "campaigns": Campaign.objects.within(program).select_related("asset"),
        "past_budgets": PastBudget.objects.within(program),
        "comparison": comparison,
        "compared": sent if comparison else "",
    }
    return render(request, "payouts/settings.html", context)


def _versions(program: Program) -> list[tuple[BountyTable, list[Any]]]:
    """The latest first, each with a row for every asset that it names."""
    names = dict(Asset.objects.within(program).values_list("pk", "name"))
    versions = []
    for table in BountyTable.objects.within(program).prefetch_related("rates"):
        rates = rates_of(table)
        rows = [
            (names.get(pk or 0, "All assets"), [(each, rates.get((pk, each))) for each in SEVERITIES])
            for pk in sorted({pk for pk, _ in rates} or {None}, key=lambda pk: pk or 0)
        ]
        versions.append((table, rows))
    return versions[::-1]


def _compare(request: ProgramRequest, form: forms.Form) -> Comparison:
    policy = form.cleaned_data if isinstance(form, PolicyForm) else {}
    rates = form.rates() if isinstance(form, TableForm) else None
    return cost_compare(request.user, request.program, policy=policy, rates=rates)


def _home(request: ProgramRequest) -> str:
    return link(request, "settings-bounties")


def _save(request: ProgramRequest, form: forms.Form) -> HttpResponse:
    given = form.cleaned_data
    save: Callable[..., object]
    if isinstance(form, TableForm):
        ask = Ask("Save the new version")
        save = partial(terms.set_table, rates=form.rates(), effective_from=given["effective_from"])
    elif isinstance(form, CampaignForm):
        ask = Ask("Add the campaign", given["name"])
        save = partial(terms.save_campaign, campaign_id=None, **given)
    elif isinstance(form, PastBudgetForm):
        ask, save = Ask("Add the earlier budget"), partial(terms.add_past_budget, **given)
    else:
        ask, save = Ask("Save these terms"), partial(terms.set_terms, **given)
    return form_save(request, ask, save, _home(request))


@form_view(Right.MANAGE)
def table_form(request: ProgramRequest, pk: int) -> HttpResponse:
    table = load(request, BountyTable.objects, pk)
    form = TableForm(request.program, rates_of(table), posted(request), stored=table)
    if submitted(request, form):
        starts = form.cleaned_data["effective_from"]
        save = partial(terms.correct_table, table_id=pk, rates=form.rates(), effective_from=starts)
        with refusals_on(form):
            return form_save(request, Ask("Save the correction"), save, _home(request))
    context = {"form": form, "table": table, "severities": SEVERITIES}
    return render(request, "payouts/table_form.html", context)


@post_view(Right.MANAGE)
def table_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    ask = Ask("Remove this version of the table", done="Removed.")
    return button_press(request, ask, partial(terms.remove_table, table_id=pk), _home(request))


@form_view(Right.MANAGE)
def campaign_form(request: ProgramRequest, pk: int) -> HttpResponse:
    campaign = load(request, Campaign.objects, pk)
    form = CampaignForm(request.program, posted(request), campaign)
    if submitted(request, form):
        save = partial(terms.save_campaign, campaign_id=pk, **form.cleaned_data)
        with refusals_on(form):
            return form_save(request, Ask("Save the campaign", campaign.name), save, _home(request))
    return render(request, "payouts/campaign_form.html", {"form": form, "campaign": campaign})


@post_view(Right.MANAGE)
def campaign_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    ask = Ask("Remove the campaign", load(request, Campaign.objects, pk).name, done="Removed.")
    return button_press(request, ask, partial(terms.remove_campaign, campaign_id=pk), _home(request))


@button_view(Right.MANAGE, "settings-bounties")
def past_budget_remove(request: ProgramRequest, pk: int) -> str:
    terms.remove_past_budget(actor=request.user, program=request.program, budget_id=pk)
    return "Removed."
