"""One delivery's bytes, and replaying failures."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize

from triage.common.inputs import decoded
from triage.connectors.models import Delivery, Source
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.generic import get_view, go_to, load, log_views, post_view
from triage.web.refusals import refusals_as_messages
from triage.workflows.sources import delivery_dismiss, delivery_replay, failures_replay

SHOWN_BYTES = 200_000


@get_view(Right.MANAGE)
def delivery(request: ProgramRequest, pk: int) -> HttpResponse:
    row = load(request, Delivery.objects, pk)
    log_views(request, [row])
    body = bytes(row.body)
    context = {
        "delivery": row,
        "text": decoded(body[:SHOWN_BYTES]),
        "size": len(body),
        "cut_at": SHOWN_BYTES if len(body) > SHOWN_BYTES else None,
    }
    return render(request, "sources/delivery.html", context)


@post_view(Right.MANAGE)
def replay(request: ProgramRequest, pk: int) -> HttpResponse:
    row = load(request, Delivery.objects, pk)
    with refusals_as_messages(request):
        delivery_replay(actor=request.user, delivery_id=pk)
        messages.success(request, "It will be read again in a moment.")
    return go_to(request, "source", row.source_id)


@post_view(Right.MANAGE)
def dismiss(request: ProgramRequest, pk: int) -> HttpResponse:
    row = load(request, Delivery.objects, pk)
    with refusals_as_messages(request):
        delivery_dismiss(actor=request.user, delivery_id=pk)
        messages.success(request, "Dismissed. It is kept under Ignored.")
    return go_to(request, "source", row.source_id)


@post_view(Right.MANAGE)
def replay_failures(request: ProgramRequest, pk: int) -> HttpResponse:
    count = failures_replay(actor=request.user, source_id=load(request, Source.objects, pk).pk)
    messages.success(request, f"{count} deliver{pluralize(count, 'y,ies')} will be read again in a moment.")
    return go_to(request, "source", pk)
