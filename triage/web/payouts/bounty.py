"""A reviewer's say in one finding's money: an amount outside the table, bonuses and credits."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST

from triage.common.amounts import plain
from triage.disclosure.viewing import views_log
from triage.findings.models import Finding, Report, Reporter
from triage.findings.states import Severity, severity_rank
from triage.payouts.cases import Case, cases_of
from triage.payouts.models import Credit, Terms
from triage.payouts.rules import Rules
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.forms import EditForm, cleaned
from triage.web.payouts.shared import back
from triage.web.refusals import refusals_as_messages, refusals_on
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


@program_view(Right.TRIAGE)
@require_http_methods(["GET", "POST"])
def bounty(request: ProgramRequest, pk: int) -> HttpResponse:
    finding = Finding.objects.within(request.program).get_visible(request.user, pk=pk)
    views_log(user=request.user, rows=[finding], via=request.path)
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
            messages.success(request, "The bounty is set.")
            return back(request, "finding-bounty", pk)
    if bonus.is_valid():
        with refusals_on(bonus):
            given = bonus.cleaned_data
            report_id, reporter_id = map(int, given.pop("to").split(":"))
            award = awards.add_bonus(
                actor=request.user, report_id=report_id, reporter_id=reporter_id, **given
            )
            messages.success(request, f"{award} is proposed.")
            return back(request, "finding-bounty", pk)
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


@program_view(Right.TRIAGE)
@require_POST
def credit(request: ProgramRequest, pk: int) -> HttpResponse:
    report = Report.objects.within(request.program).get_visible(request.user, pk=pk)
    with refusals_as_messages(request):
        stored = Credit.objects.filter(report=report).first() or Credit()
        awards.credit(
            actor=request.user, report_id=pk, **cleaned(CreditForm(request.POST, initial=vars(stored)))
        )
        messages.success(request, f"Saved for {report}.")
    return back(request, "report", pk)
