"""One delivery's bytes, and replaying failures."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from triage.common.inputs import decoded
from triage.connectors.models import Delivery
from triage.disclosure.viewing import views_log
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.refusals import refusals_as_messages
from triage.web.sources.views import source_of
from triage.workflows.sources import delivery_dismiss, delivery_replay, failures_replay

SHOWN_BYTES = 200_000


def _delivery(request: ProgramRequest, pk: int) -> Delivery:
    return Delivery.objects.within(request.program).get_visible(request.user, pk=pk)


@program_view(Right.MANAGE)
@require_GET
def delivery(request: ProgramRequest, pk: int) -> HttpResponse:
    row = _delivery(request, pk)
    views_log(user=request.user, rows=[row], via=request.path)
    body = bytes(row.body)
    context = {
        "delivery": row,
        "text": decoded(body[:SHOWN_BYTES]),
        "size": len(body),
        "cut_at": SHOWN_BYTES if len(body) > SHOWN_BYTES else None,
    }
    return render(request, "sources/delivery.html", context)


@program_view(Right.MANAGE)
@require_POST
def replay(request: ProgramRequest, pk: int) -> HttpResponse:
    row = _delivery(request, pk)
    with refusals_as_messages(request):
        delivery_replay(actor=request.user, delivery_id=pk)
        messages.success(request, "It will be read again in a moment.")
    return redirect("source", request.program.slug, row.source_id)


@program_view(Right.MANAGE)
@require_POST
def dismiss(request: ProgramRequest, pk: int) -> HttpResponse:
    row = _delivery(request, pk)
    with refusals_as_messages(request):
        delivery_dismiss(actor=request.user, delivery_id=pk)
        messages.success(request, "Dismissed. It is kept under Ignored.")
    return redirect("source", request.program.slug, row.source_id)


@program_view(Right.MANAGE)
@require_POST
def replay_failures(request: ProgramRequest, pk: int) -> HttpResponse:
    count = failures_replay(actor=request.user, source_id=source_of(request, pk).pk)
    messages.success(request, f"{count} deliver{pluralize(count, 'y,ies')} will be read again in a moment.")
    return redirect("source", request.program.slug, pk)
