"""Batches and their payments."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.errors import BadInput
from triage.common.spreadsheets import download_headers
from triage.payouts.batches import candidates, unbatched
from triage.payouts.files import MOST_ITEMS
from triage.payouts.listing import batches_summed, shown
from triage.payouts.models import Batch
from triage.payouts.rules import terms_of
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import cleaned
from triage.web.generic import button_view, get_view, go_to, load, post_view
from triage.web.payouts.shared import IdForm, page_of
from triage.web.refusals import refusals_as_messages
from triage.workflows.payouts import paying

MOST_LISTED = 500
"""A form with more boxes would pass Django's limit on fields."""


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
