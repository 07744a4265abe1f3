"""The desk: a list of findings beside a pane. Either can be sent alone, to be swapped in."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from triage.disclosure.viewing import views_log
from triage.findings.models import Finding
from triage.findings.queue.listing import VIEWS, view_counts
from triage.findings.queue.models import SavedView
from triage.web.access import ProgramRequest
from triage.web.desk.filters import QueueFilter
from triage.web.desk.paging import window
from triage.workflows.queue import DUE_SOON


def load(request: ProgramRequest, rows: Any, pk: int) -> Any:
    """The row of this program that the user may see, or 404."""
    return rows.within(request.program).get_visible(request.user, pk=pk)


def swapping(request: ProgramRequest) -> str:
    """The id of the element that htmx will put the answer in."""
    return request.headers.get("HX-Target", "")


def desk_url(request: ProgramRequest, name: str, *args: object) -> str:
    """An address on the desk that keeps the request's filters."""
    return reverse(name, args=[request.program.slug, *args], query=request.GET)


def listing(request: ProgramRequest) -> dict[str, Any]:
    filters = QueueFilter(request)
    counts = view_counts(filters.findings, request.user)
    view = filters.chosen["view"]
    rows = window(
        request,
        filters.selection(),
        Finding.objects.select_related("owner"),
        total=None if filters.narrowed else counts[view],
    )
    views_log(user=request.user, rows=rows.rows, via=reverse("queue", args=[request.program.slug]))
    return {
        "filters": filters,
        "view": view,
        "listed": rows,
        "query": filters.query(page=rows.number if rows.number > 1 else None),
        "base_query": filters.query(),
        "tabs": [
            {"name": name, "label": label, "count": counts[name], "query": filters.query(view=name)}
            for name, label in VIEWS.items()
            if name != "held" or counts[name] or view == name
        ],
        "any_findings": counts["all"] > 0,
        "now": timezone.now(),
        "soon": timezone.now() + DUE_SOON,
    }


def render_desk(request: ProgramRequest, pane: str, context: Mapping[str, Any]) -> HttpResponse:
    """Show the template `pane`: alone if htmx asked for it, else in the whole page."""
    context = {"pane": pane, **context}
    if swapping(request) == "pane":
        return render(request, "desk/pane.html", context)
    saved = SavedView.objects.visible_to(request.user).within(request.program)
    return render(request, "desk/desk.html", {**listing(request), "saved_views": saved, **context})
