"""A reviewer's say in one finding's money: an amount outside the table, bonuses and credits."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.amounts import plain
from triage.findings.models import Finding, Report, Reporter
from triage.findings.states import Severity, severity_rank
from triage.payouts.cases import Case, cases_of
from triage.payouts.models import Credit, Terms
from triage.payouts.rules import Rules
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm, cleaned
from triage.web.generic import button_view, form_view, go_to, load, log_views
from triage.web.refusals import refusals_on
from triage.workflows.payouts import awards


class PriceForm(EditForm):
    amount = forms.CharField(required=False, help_text="Leave it empty to go back to the table.")
    reason = forms.CharField(required=False, help_text="It becomes part of each award's arithmetic.")


class BonusForm(forms.Form):
    to = forms.ChoiceField()
    amount = forms.CharField()
    reason = forms.CharField()

    def __init__(self, finding: Finding, data: Any) -> None:
        super().__init__(data, prefix="bonus")
        reports = finding.reports.confirmed().filter(known_issue=False).in_line()
        people = dict.fromkeys(
            (report, reporter, handle)
            for path in ("reporter", "collaborators__reporter")
            for report, reporter, handle in reports.values_list("pk", path, f"{path}__handle")
            if reporter
        )
        choices = [(f"{report}:{reporter}", f"{handle} (R-{report})") for report, reporter, handle in people]
        self.fields["to"] = forms.ChoiceField(choices=choices)


class CreditForm(EditForm):
    percent = forms.TypedChoiceField(choices=[(each, each) for each in Credit.PERCENTS], coerce=int)
    chosen = forms.BooleanField(required=False)
    raised_from = forms.ChoiceField(choices=Severity.choices, required=False)


@form_view(Right.TRIAGE)
def bounty(request: ProgramRequest, pk: int) -> HttpResponse:
    finding = load(request, Finding.objects, pk)
    log_views(request, [finding])
    case, rules = cases_of(Finding.objects.filter(pk=pk))[pk], Rules.of(request.program)
    sent = request.POST.get("form")
    stored = case.pricing and {
        "amount": plain(case.pricing.amount, request.program.currency),
        "reason": case.pricing.reason,
    }
    price = PriceForm(request.POST if sent == "price" else None, initial=stored or {})
    bonus = BonusForm(finding, request.POST if sent == "bonus" else None)
    if price.is_valid():
        with refusals_on(price):
            awards.price(actor=request.user, finding_id=pk, **price.cleaned_data)
            return go_to(request, "finding-bounty", pk, saying="The bounty is set.")
    if bonus.is_valid():
        with refusals_on(bonus):
            given = bonus.cleaned_data
            report_id, reporter_id = map(int, given.pop("to").split(":"))
            award = awards.add_bonus(
                actor=request.user, report_id=report_id, reporter_id=reporter_id, **given
            )
            return go_to(request, "finding-bounty", pk, saying=f"{award} is proposed.")
    policy = case.paid_under or rules.policy
    context = {
        "finding": finding,
        "price": None if rules.policy.divides_a_pool or case.shares else price,
        "bonus": bonus,
        "claims": [] if case.shares else _claims(case),
        "credits": policy.duplicate_policy == Terms.Policy.CODE4RENA,
        "top_up": policy.duplicate_policy == Terms.Policy.FIRST and policy.top_up,
        "percents": Credit.PERCENTS,
        "lower": Severity.values[: max(severity_rank(finding.severity), 0)],
    }
    return render(request, "payouts/bounty.html", context)


def _claims(case: Case) -> list[tuple[Report, Reporter | None, Credit]]:
    people = Reporter.objects.in_bulk({report.reporter_id for report in case.reports if report.reporter_id})
    return [
        (report, people.get(report.reporter_id or 0), case.credits.get(report.pk, Credit()))
        for report in case.reports
        if not report.known_issue
    ]


@button_view(Right.TRIAGE, "report", same_pk=True)
def credit(request: ProgramRequest, pk: int) -> str:
    report = load(request, Report.objects, pk)
    stored = Credit.objects.filter(report=report).first() or Credit()
    awards.credit(actor=request.user, report_id=pk, **cleaned(CreditForm(request.POST, initial=vars(stored))))
    return f"Saved for {report}."
