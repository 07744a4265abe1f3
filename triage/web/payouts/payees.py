"""Payees."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.errors import BadInput
from triage.common.text import storable
from triage.payouts.listing import reporter_listed, reporters_to_pay, with_payees
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.payouts.payee_listing import held_payees, pending_changes
from triage.programs.access import Right
from triage.programs.ids import is_id
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm, cleaned
from triage.web.generic import button_view, form_view, get_view, go_to, posted
from triage.web.payouts.shared import IdForm, page_of
from triage.web.refusals import refusals_on
from triage.workflows.payouts.payees import (
    release_payee,
    release_payees,
    save_payee,
    share_payee,
    turn_down_payees,
)


class PayeeForm(EditForm):
    name = forms.CharField(label="Legal name", required=False)
    email = forms.CharField(label="E-mail for PayPal or Wise", required=False, widget=forms.EmailInput)
    iban = forms.CharField(label="IBAN", required=False)
    country = forms.CharField(required=False, help_text="Two letters, such as DE.")
    is_company = forms.BooleanField(label="A company, not a person", required=False)
    tax_form = forms.ChoiceField(choices=Payee.TaxForm.choices)


@get_view(Right.PAYEES)
def payees(request: ProgramRequest) -> HttpResponse:
    reporters = reporters_to_pay(request.user, request.program)
    ours = Payee.objects.visible_to(request.user)
    views = {
        "missing": Q(payee_id=None),
        "held": Q(payee_id__in=ours.filter(held=True)),
        "uncleared": Q(payee_id__in=ours.exclude(tax_form__in=Payee.CLEAR)),
    }
    reporters = reporters.filter(views.get(request.GET.get("show", ""), Q()))
    if text := storable(request.GET.get("q", "")).strip():
        named = ours.filter(links__reporter__program=request.program).distinct().named(text)
        reporters = reporters.filter(Q(handle__icontains=text) | Q(payee_id__in=named))
    page = page_of(request, reporters.order_by("-owed", "handle", "pk"))
    return render(
        request, "payouts/payees.html", {"page": page, "rows": with_payees(request.user, list(page))}
    )


@form_view(Right.PAYEES)
def payee_page(request: ProgramRequest, pk: int) -> HttpResponse:
    reporter = reporter_listed(request.user, request.program, pk)
    payee = payee_of(pk)
    initial = {name: getattr(payee or Payee(), name) for name in Payee.DETAILS}
    form = PayeeForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals_on(form):
            save_payee(actor=request.user, program=request.program, reporter_id=pk, details=form.cleaned_data)
            return go_to(request, "payee", pk, saying="Saved.")
    return render(request, "payouts/payee.html", {"reporter": reporter, "payee": payee, "form": form})


@button_view(Right.PAYEES, "payee", same_pk=True)
def payee_share(request: ProgramRequest, pk: int) -> None:
    reporter_listed(request.user, request.program, pk)
    payee_id = cleaned(IdForm(request.POST))["id"]
    share_payee(actor=request.user, program=request.program, reporter_id=pk, payee_id=payee_id)


@button_view(Right.APPROVE, "awards")
def payee_release(request: ProgramRequest, pk: int) -> str:
    reporter_listed(request.user, request.program, pk)
    version = cleaned(IdForm(request.POST))["id"]
    release_payee(actor=request.user, program=request.program, reporter_id=pk, version=version)
    return "The change is released."


def payee_hold_context(request: ProgramRequest, reporter_id: int | None) -> dict[str, Any]:
    """For `payouts/payee_hold.html`. Empty unless the payee is held, and the user may release payees."""
    payee = payee_of(reporter_id) if Right.APPROVE in request.rights else None
    if payee is None or not payee.held:
        return {}
    (pending,) = pending_changes(request.user, request.program, [payee])
    return {"payee_hold": pending, "payees_held": held_payees(request.user, request.program).count()}


def _versions_seen(request: ProgramRequest) -> dict[int, int]:
    """They come in one field, since Django refuses a form with over 1,000."""
    pairs = [each.partition(":") for each in request.POST.get("seen", "").split()]
    if not all(is_id(pk) and is_id(version) for pk, _, version in pairs):
        raise BadInput("That page is out of date.")
    left_out = set(request.POST.getlist("left_out"))
    if versions := {int(pk): int(version) for pk, _, version in pairs if pk not in left_out}:
        return versions
    raise BadInput("Every change was left out, so nothing was done.")


def _changes(count: int) -> str:
    return "The change is" if count == 1 else f"{count:,} changes are"


@get_view(Right.APPROVE)
def payee_changes(request: ProgramRequest) -> HttpResponse:
    pending = pending_changes(request.user, request.program, held_payees(request.user, request.program))
    mine = [each for each in pending if each.may_release]
    others = [each for each in pending if not each.may_release]
    context = {
        "mine": mine,
        "others": others,
        "waiting": sum(each.waiting for each in mine),
        "own": [each for each in others if each.may_turn_down],
    }
    return render(request, "payouts/payee_changes.html", context)


@button_view(Right.APPROVE, "payee-changes")
def changes_release(request: ProgramRequest) -> str:
    count = release_payees(actor=request.user, program=request.program, versions=_versions_seen(request))
    return f"{_changes(count)} released." if count else "That was released already."


@button_view(Right.APPROVE, "payee-changes")
def changes_turn_down(request: ProgramRequest) -> str:
    count = turn_down_payees(actor=request.user, program=request.program, versions=_versions_seen(request))
    return f"{_changes(count)} turned down, and what was last released is back."
