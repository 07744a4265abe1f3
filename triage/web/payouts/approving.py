"""Approving awards. Whichever page it starts from, a warning leads to the one page that can override it."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from triage.common.errors import BadInput
from triage.payouts.listing import Shown, award_listed, shown_with_contenders
from triage.payouts.models import Award
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.generic import form_view, link, log_views, next_or, post_view
from triage.web.payouts.shared import PAGE_SIZE
from triage.web.refusals import refusals_as_messages
from triage.workflows.payouts import awards

MOST_REFUSALS = 3
_ID = "[0-9]{1,18}"
_TICKED = re.compile(f"({_ID}):([0-9.]{{1,30}})((?::{_ID})*)")
"""An award, the amount that was shown, and the contenders that were shown and overridden."""


@post_view(Right.APPROVE)
def approve_one(request: ProgramRequest, pk: int) -> HttpResponse:
    actor, program = request.user, request.program
    award = award_listed(actor, program, pk)
    with refusals_as_messages(request):
        amount = request.POST.get("amount", "").strip()
        awards.approve(actor=actor, program=program, award_id=pk, amount=amount, despite=())
        award.refresh_from_db()
        messages.success(request, f"{award} is {award.state}.")
    return _onward(request, [pk], next_or(request, "award", pk))


@form_view(Right.APPROVE)
def approve_many(request: ProgramRequest) -> HttpResponse:
    if request.method == "GET":
        return _warnings(request)
    actor, program = request.user, request.program
    matches = filter(None, map(_TICKED.fullmatch, request.POST.getlist("awards")))
    ticked = {award_listed(actor, program, int(match[1])).pk: match for match in matches}
    with refusals_as_messages(request):
        if not ticked:
            raise BadInput("Tick the awards to approve.")
        refusals = awards.approve_each(
            actor=actor,
            program=program,
            seen=[(pk, match[2]) for pk, match in ticked.items()],
            despite={pk: set(map(int, match[3].split(":")[1:])) for pk, match in ticked.items()},
        )
        if approved := len(ticked) - len(refusals):
            messages.success(request, f"Approved {approved} of {len(ticked)}.")
        for refusal in refusals[:MOST_REFUSALS]:
            messages.error(request, refusal)
    return _onward(request, ticked or _named(request), next_or(request, "awards"))


def _named(request: ProgramRequest) -> list[int]:
    return list(map(int, re.findall(_ID, request.GET.get("warned", ""))[:PAGE_SIZE]))


def _warned(request: ProgramRequest, ids: Collection[int]) -> list[Shown]:
    listed = Award.objects.listed_for(request.user, request.program).filter(pk__in=ids).order_by("pk")
    rows = shown_with_contenders(request.user, request.program, listed.values_list("pk", flat=True))
    return [row for row in rows if row.may_approve and row.contenders]


def _onward(request: ProgramRequest, ids: Collection[int], back: str) -> HttpResponse:
    warned = ",".join(str(row.id) for row in _warned(request, ids))
    return redirect(link(request, "awards-approve", warned=warned, next=back) if warned else back)


def _warnings(request: ProgramRequest) -> HttpResponse:
    rows = _warned(request, _named(request))
    by_finding: dict[int | None, list[Shown]] = defaultdict(list)
    for row in rows:
        by_finding[row.finding_id].append(row)
    contenders = [each.report for own in by_finding.values() for each in own[0].contenders]
    log_views(request, [*rows, *contenders])
    context: dict[str, Any] = {"groups": list(by_finding.values()), "count": len(rows)}
    return render(request, "payouts/warnings.html", context | {"next": next_or(request, "awards")})
