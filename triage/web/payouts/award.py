"""One award: its page, and what can be done there."""

from datetime import datetime

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from triage.findings.actions import Action, Trait
from triage.findings.history import sentence
from triage.findings.models import Event
from triage.payouts.listing import award_listed, shown_with_contenders
from triage.payouts.models import Difference, Payment
from triage.payouts.payment_listing import as_transfers, payment_listed, payments_listed, payments_shown
from triage.programs.access import Right
from triage.programs.days import local_day, local_start
from triage.web.access import ProgramRequest
from triage.web.forms import DayField, cleaned
from triage.web.generic import button_view, get_view, log_views, visible
from triage.web.payouts.payees import payee_hold_context
from triage.workflows.payouts import awards
from triage.workflows.payouts.paying import resolve_payment


@get_view()
def award_page(request: ProgramRequest, pk: int) -> HttpResponse:
    stored = award_listed(request.user, request.program, pk)
    (award,) = shown_with_contenders(request.user, request.program, [pk])
    log_views(request, [award, *(each.report for each in award.contenders)])
    context: dict[str, object] = {"award": award, "today": local_day(request.program)}
    if Right.APPROVE in request.rights:
        context["entries"] = stored.entries.order_by("number")
        context |= _payments(request, pk)
        context["platform_pays"] = awards.platform_pays(request.program, award.platform)
    if not award.sealed:
        events = visible(request, Event.objects)
        events = events.filter(action__in=Action.having(Trait.AWARD), data__award=pk).select_related("actor")
        context["history"] = [(event, sentence(event)) for event in events]
        extra = Payment.objects.filter(meant_for=pk).values("award")
        differences = visible(request, Difference.objects).filter(Q(award=pk) | Q(award__in=extra))
        context["differences"] = differences.exclude(state=Difference.State.LAPSED)
        context |= payee_hold_context(request, stored.reporter_id)
    return render(request, "payouts/award.html", context)


def _payments(request: ProgramRequest, pk: int) -> dict[str, object]:
    """The award's attempts, and the whole transfers that a decision about them would cover."""
    listed = payments_listed(request.user, request.program)
    own = listed.filter(Q(award=pk) | Q(meant_for=pk)).exclude(state=Payment.State.DROPPED, left_at=None)
    joined = listed.filter(
        reference__in=own.exclude(batch=None).values("reference"), batch__in=own.values("batch")
    )
    rows = payments_shown(request.user, request.program, (own | joined).values_list("pk", flat=True))
    transfers = [each for each in as_transfers(rows) if any(part.award_id == pk for part in each.parts)]
    live = next((each for each in transfers if each.state in Payment.LIVE), None)
    return {
        "payments": [each for each in rows if pk in {each.award_id, each.meant_for_id}],
        "suspected": [each for each in transfers if each.state == Payment.State.SUSPECTED],
        "waits_in": live.batch_id if live and live.state == Payment.State.READY else None,
        "transfer": live if live and live.left_at and len(live.parts) > 1 else None,
    }


class ActionForm(forms.Form):
    reason = forms.CharField(required=False)
    reference = forms.CharField(required=False)
    fee = forms.CharField(required=False)
    amount = forms.CharField(required=False)
    again = forms.BooleanField(required=False)
    paid_on = DayField(label="Paid on", required=False)
    on_platform = forms.BooleanField(required=False)


@button_view(Right.APPROVE, "award", same_pk=True)
def award_act(request: ProgramRequest, pk: int, action: str) -> str:
    actor, program = request.user, request.program
    award = award_listed(actor, program, pk)
    given = cleaned(ActionForm(request.POST))
    if action == "pay":
        day: datetime | None = None
        if given["paid_on"] not in {None, local_day(program)}:
            day = local_start(program, given["paid_on"])
        awards.pay(
            actor=actor,
            program=program,
            award_id=pk,
            reference=given["reference"],
            fee=given["fee"],
            paid_at=day,
            amount=given["amount"],
            again=given["again"],
        )
        if given["again"]:
            return "The second payment is recorded."
    elif action == "channel":
        awards.route(actor=actor, program=program, award_id=pk, on_platform=given["on_platform"])
    else:
        awards.move(actor=actor, program=program, award_id=pk, action=action, reason=given["reason"])
    award.refresh_from_db()
    return "The channel is set." if action == "channel" else f"{award} is {award.state}."


@button_view(Right.APPROVE, "awards")
def payment_resolve(request: ProgramRequest, pk: int) -> str:
    payment_listed(request.user, request.program, pk)
    left, reason = "left" in request.POST, request.POST.get("reason", "")
    resolve_payment(actor=request.user, program=request.program, payment_id=pk, left=left, reason=reason)
    return "The payment is in the ledger." if left else "It is recorded as no second payment."
