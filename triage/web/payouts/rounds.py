"""Rounds and their statements."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.errors import NotFound
from triage.payouts.listing import statement_cells, statements_of
from triage.payouts.models import Round
from triage.payouts.rounds import WAITS, waits_of
from triage.payouts.rules import Rules
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import MomentField, model_field
from triage.web.generic import button_view, form_view, get_view, go_to, load, log_views, visible
from triage.web.payouts.shared import AmountField, MoneyForm, download, page_of
from triage.web.refusals import refusals_on
from triage.workflows.payouts import terms

MOST_WAITS = 8


class RoundForm(MoneyForm):
    name = model_field(Round, "name")
    pool = AmountField(label="Pool")
    opens_at = MomentField(label="Opens", required=False, help_text="Empty covers all earlier reports.")
    closes_at = MomentField(
        label="Closes", required=False, help_text="It cannot be settled until this is set."
    )
    late_reports = forms.ChoiceField(choices=Round.Late.choices)
    appeal_hours = forms.IntegerField(label="Appeal window, in hours after the close", initial=0)


@get_view()
def rounds(request: ProgramRequest) -> HttpResponse:
    found = visible(request, Round.objects)
    return render(request, "payouts/rounds.html", {"rounds": list(found)[::-1]})


@form_view(Right.MANAGE)
def round_form(request: ProgramRequest, pk: int | None = None) -> HttpResponse:
    actor, program = request.user, request.program
    round_ = None if pk is None else load(request, Round.objects, pk)
    form = RoundForm(program.currency, request.POST or None, initial=vars(round_) if round_ else {})
    if round_:
        del form.fields["name"]
    if form.is_valid():
        with refusals_on(form):
            if round_:
                terms.change_round(actor=actor, program=program, round_id=round_.pk, **form.cleaned_data)
            else:
                round_ = terms.add_round(actor=actor, program=program, **form.cleaned_data)
            return go_to(request, "round", round_.pk)
    return render(request, "payouts/round_form.html", {"form": form, "round": round_})


@get_view()
def round_page(request: ProgramRequest, pk: int) -> HttpResponse:
    round_ = load(request, Round.objects, pk)
    statements = statements_of(request.user, round_)
    if "csv" in request.GET:
        log_views(request, [line for each in statements for line in each.lines])
        return download(
            f"{request.program.slug}-round-{pk}", statement_cells(statements, request.program.currency)
        )
    waits = waits_of(Rules.of(request.program), round_).seen_by(request.user)
    lists = [
        {
            "label": WAITS[name],
            "page": "finding" if name == "findings" else "report",
            "count": count,
            "rows": rows.order_by("pk")[:MOST_WAITS],
        }
        for name, rows in waits.rows().items()
        if (count := rows.count())
    ]
    context = {
        "round": round_,
        "clock": waits.clock,
        "waits": lists,
        "page": page_of(request, statements),
        "total": sum(statement.total for statement in statements),
    }
    return render(request, "payouts/round.html", context)


@get_view()
def statement(request: ProgramRequest, pk: int, reporter_id: int) -> HttpResponse:
    round_ = load(request, Round.objects, pk)
    found = next(
        (each for each in statements_of(request.user, round_) if each.reporter_id == reporter_id), None
    )
    if found is None:
        raise NotFound("That reporter has no statement in this round.")
    log_views(request, found.lines)
    if "csv" in request.GET:
        return download(
            f"round-{pk}-reporter-{reporter_id}", statement_cells([found], request.program.currency)
        )
    return render(request, "payouts/statement.html", {"round": round_, "statement": found})


@button_view(Right.MANAGE, "round", same_pk=True)
def round_settle(request: ProgramRequest, pk: int) -> str:
    terms.settle_round(actor=request.user, program=request.program, round_id=pk, tell="tell" in request.POST)
    return "The round is settled. Its awards can now be approved."


@button_view(Right.MANAGE, "rounds")
def round_remove(request: ProgramRequest, pk: int) -> None:
    terms.remove_round(actor=request.user, program=request.program, round_id=pk)
