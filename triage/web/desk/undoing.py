"""Each person's recent actions, kept in their session so that one key takes back the last."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from triage.common.errors import TriageError
from triage.findings.change import Change
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.workflows.undo import can_undo, remains, undo

DEPTH = 20
LIFETIME_SECONDS = 15 * 60


def _key(request: ProgramRequest) -> str:
    return f"undo:{request.program.pk}"


def _recent(request: ProgramRequest) -> list[dict[str, Any]]:
    oldest = timezone.now().timestamp() - LIFETIME_SECONDS
    return [step for step in request.session.get(_key(request), []) if step["at"] > oldest]


def undo_offer(request: ProgramRequest, changes: Sequence[Change], *, text: str, back: str) -> bool:
    """Remember an action, even one that cannot be undone: the key must not silently take an earlier one."""
    ids = [str(change.id) for change in changes if can_undo(change)]
    step = {"changes": ids, "text": text, "back": back, "at": timezone.now().timestamp()}
    request.session[_key(request)] = [*_recent(request), step][-DEPTH:]
    return bool(ids)


@program_view(Right.TRIAGE)
@require_POST
def undo_last(request: ProgramRequest) -> HttpResponse:
    steps = _recent(request)
    if not steps:
        messages.info(request, "There is nothing recent to undo.")
        if "HX-Request" not in request.headers:
            return redirect("queue", request.program.slug)
        response = render(request, "components/messages.html")
        response["HX-Reswap"], response["HX-Push-Url"] = "none", "false"
        return response
    step = steps.pop()
    request.session[_key(request)] = steps
    failures = [] if step["changes"] else ["That change cannot be undone."]
    left = []
    for change_id in reversed(step["changes"]):
        try:
            left += remains(undo(actor=request.user, change_id=UUID(change_id)))
        except TriageError as error:
            failures.append(str(error))
    if failures:
        share = f"{len(failures)} of {len(step['changes'])} not" if len(step["changes"]) > 1 else "Not"
        messages.error(
            request, f"{share} undone: “{step['text']}” {' '.join(dict.fromkeys(failures + left))}"
        )
    elif left:
        messages.warning(request, f"Undone in part: “{step['text']}” {' '.join(left)}")
    else:
        messages.success(request, f"Undone: “{step['text']}”")
    return HttpResponseRedirect(step["back"], status=303)
