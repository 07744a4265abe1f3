"""Rounds and their statements."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from triage.common.errors import NotFound
from triage.disclosure.viewing import views_log
from triage.payouts.listing import statement_cells, statements_of
from triage.payouts.models import Round
from triage.payouts.rounds import WAITS, waits_of
from triage.payouts.rules import Rules
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.forms import MomentField, model_field
from triage.web.payouts.shared import AmountField, MoneyForm, back, download, page_of
from triage.web.refusals import refusals_as_messages, refusals_on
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


def _round(request: ProgramRequest, pk: int) -> Round:
    return Round.objects.within(request.program).get_visible(request.user, pk=pk)


@program_view()
@require_GET
def rounds(request: ProgramRequest) -> HttpResponse:
    found = Round.objects.visible_to(request.user).within(request.program)
    return render(request, "payouts/rounds.html", {"rounds": list(found)[::-1]})


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def round_form(request: ProgramRequest, pk: int | None = None) -> HttpResponse:
    actor, program = request.user, request.program
    round_ = None if pk is None else _round(request, pk)
    form = RoundForm(program.currency, request.POST or None, initial=vars(round_) if round_ else {})
    if round_:
        del form.fields["name"]
    if form.is_valid():
        with refusals_on(form):
            if round_:
                terms.change_round(actor=actor, program=program, round_id=round_.pk, **form.cleaned_data)
            return back(
                request,
                "round",
                (round_ or terms.add_round(actor=actor, program=program, **form.cleaned_data)).pk,
            )
    return render(request, "payouts/round_form.html", {"form": form, "round": round_})


@program_view()
@require_GET
def round_page(request: ProgramRequest, pk: int) -> HttpResponse:
    round_ = _round(request, pk)
    statements = statements_of(request.user, round_)
    if "csv" in request.GET:
        views_log(
            user=request.user, rows=[line for each in statements for line in each.lines], via=request.path
        )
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


@program_view()
@require_GET
def statement(request: ProgramRequest, pk: int, reporter_id: int) -> HttpResponse:
    round_ = _round(request, pk)
    found = next(
        (each for each in statements_of(request.user, round_) if each.reporter_id == reporter_id), None
    )
    if found is None:
        raise NotFound("That reporter has no statement in this round.")
    views_log(user=request.user, rows=found.lines, via=request.path)
    if "csv" in request.GET:
        return download(
            f"round-{pk}-reporter-{reporter_id}", statement_cells([found], request.program.currency)
        )
    return render(request, "payouts/statement.html", {"round": round_, "statement": found})


@program_view(Right.MANAGE)
@require_POST
def round_settle(request: ProgramRequest, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        terms.settle_round(
            actor=request.user, program=request.program, round_id=pk, tell="tell" in request.POST
        )
        messages.success(request, "The round is settled. Its awards can now be approved.")
    return back(request, "round", pk)


@program_view(Right.MANAGE)
@require_POST
def round_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        terms.remove_round(actor=request.user, program=request.program, round_id=pk)
    return back(request, "rounds")
