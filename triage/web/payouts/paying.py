"""Payees and batches."""

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.errors import BadInput
from triage.common.spreadsheets import download_headers
from triage.common.text import storable
from triage.payouts.batches import candidates, unbatched
from triage.payouts.files import MOST_ITEMS
from triage.payouts.listing import batches_summed, reporter_listed, reporters_to_pay, shown, with_payees
from triage.payouts.models import Batch, Payee
from triage.payouts.movement import payee_of
from triage.payouts.rules import terms_of
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm, cleaned
from triage.web.generic import button_view, form_view, get_view, go_to, load, post_view, posted
from triage.web.payouts.shared import page_of
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.workflows.payouts import paying

MOST_LISTED = 500
"""A form with more boxes would pass Django's limit on fields."""


class PayeeForm(EditForm):
    name = forms.CharField(label="Legal name", required=False)
    email = forms.CharField(label="E-mail for PayPal or Wise", required=False, widget=forms.EmailInput)
    iban = forms.CharField(label="IBAN", required=False)
    country = forms.CharField(required=False, help_text="Two letters, such as DE.")
    is_company = forms.BooleanField(label="A company, not a person", required=False)
    tax_form = forms.ChoiceField(choices=Payee.TaxForm.choices)


class IdForm(forms.Form):
    id = forms.IntegerField(label="Number", min_value=1, max_value=2**31 - 1)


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
            paying.save_payee(
                actor=request.user, program=request.program, reporter_id=pk, details=form.cleaned_data
            )
            return go_to(request, "payee", pk, saying="Saved.")
    return render(request, "payouts/payee.html", {"reporter": reporter, "payee": payee, "form": form})


@button_view(Right.PAYEES, "payee", same_pk=True)
def payee_share(request: ProgramRequest, pk: int) -> None:
    reporter_listed(request.user, request.program, pk)
    payee_id = cleaned(IdForm(request.POST))["id"]
    paying.share_payee(actor=request.user, program=request.program, reporter_id=pk, payee_id=payee_id)


@button_view(Right.APPROVE, "awards")
def payee_release(request: ProgramRequest, pk: int) -> str:
    reporter_listed(request.user, request.program, pk)
    version = cleaned(IdForm(request.POST))["id"]
    paying.release_payee(actor=request.user, program=request.program, reporter_id=pk, version=version)
    return "The change is released."


@get_view(Right.PAYEES)
def batches(request: ProgramRequest) -> HttpResponse:
    provider = request.GET.get("provider", "")
    provider = provider if provider in Batch.Provider.values else Batch.Provider.PAYPAL
    found = candidates(terms_of(request.program), provider, unbatched(request.program))
    listed = found[:MOST_LISTED]
    awards = shown(request.user, request.program, [candidate.award.pk for candidate in listed])
    ready = [candidate.award.amount for candidate in found if not candidate.problem][
        : MOST_ITEMS.get(provider)
    ]
    context = {
        "providers": Batch.Provider.choices,
        "provider": provider,
        "waiting": list(zip(awards, listed, strict=True)),
        "unlisted": len(found) - len(listed),
        "ready": len(ready),
        "ready_total": sum(ready),
        "page": page_of(request, batches_summed(request.user, request.program).order_by("-pk")),
    }
    return render(request, "payouts/batches.html", context)


@post_view(Right.PAYEES)
def batch_create(request: ProgramRequest) -> HttpResponse:
    with refusals_as_messages(request):
        ids = [cleaned(IdForm({"id": value}))["id"] for value in request.POST.getlist("awards")]
        if not ids and "all" not in request.POST:
            raise BadInput("Tick the awards to pay.")
        batch = paying.create_batch(
            actor=request.user,
            program=request.program,
            provider=request.POST.get("provider", ""),
            award_ids=None if "all" in request.POST else ids,
        )
        return go_to(request, "batch", batch.pk)
    return go_to(request, "batches")


@get_view(Right.PAYEES)
def batch_page(request: ProgramRequest, pk: int) -> HttpResponse:
    page = page_of(request, load(request, Batch.objects, pk).items.select_related("payee"))
    awards = shown(request.user, request.program, [item.award_id for item in page])
    batch = batches_summed(request.user, request.program).get(pk=pk)
    return render(
        request, "payouts/batch.html", {"batch": batch, "page": page, "rows": zip(page, awards, strict=True)}
    )


@post_view(Right.PAYEES)
def batch_export(request: ProgramRequest, pk: int) -> HttpResponse:
    batch = load(request, Batch.objects, pk)
    with refusals_as_messages(request):
        text = paying.export_batch(
            actor=request.user, program=request.program, batch_id=pk, again="again" in request.POST
        )
        return HttpResponse(text, headers=download_headers(f"{batch}-{batch.provider}"))
    return go_to(request, "batch", pk)


@button_view(Right.PAYEES, "batch", same_pk=True)
def batch_cancel(request: ProgramRequest, pk: int) -> str:
    reason = request.POST.get("reason", "")
    paying.cancel_batch(actor=request.user, program=request.program, batch_id=pk, reason=reason)
    return f"B-{pk} is cancelled."


@button_view(Right.PAYEES, "batch", same_pk=True)
def batch_result(request: ProgramRequest, pk: int) -> None:
    load(request, Batch.objects, pk)
    if "file" not in request.FILES:
        raise BadInput("Choose the result file.")
    file = request.FILES.getlist("file")[0]
    outcome = paying.import_result(actor=request.user, program=request.program, batch_id=pk, file=file)
    counts = [f"{count} {name}" for name, count in outcome.counts.items()]
    counts += [f"{len(outcome.problems)} not applied"] * bool(outcome.problems)
    messages.add_message(
        request,
        messages.WARNING if outcome.problems else messages.SUCCESS,
        f"Lines: {', '.join(counts)}.",
    )
