"""Approving awards. One page says first what it will do, and is the only one that can override a warning."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from triage.common.amounts import plain, pretty
from triage.common.errors import BadInput
from triage.connectors.outbox.write_back import paid_on_approval
from triage.findings.conversation import UNDO_WINDOW
from triage.payouts.approval import MOST_AT_ONCE, approval_refusals, kept_beside
from triage.payouts.filters import AwardFilter
from triage.payouts.ledger import budget_of
from triage.payouts.listing import Shown, award_listed, shown_with_contenders
from triage.payouts.models import Award
from triage.programs.access import Right
from triage.web.access import ProgramRequest
from triage.web.forms import cleaned
from triage.web.generic import form_view, link, log_views, next_or, post_view
from triage.web.refusals import refusals_as_messages
from triage.workflows.payouts import awards

MOST_REFUSALS = 3
_ID = "[0-9]{1,18}"
_AWARD = f"{_ID}:[0-9.]{{1,30}}"
_TICKED = re.compile(f"({_AWARD}(?: {_AWARD})*)((?::{_ID})*)")
"""Awards with the amounts that were shown, then the contenders that were shown and overridden.

One value holds many awards, because Django refuses a form of over a thousand fields.
"""


@dataclass
class _Group:
    """Awards that are shown and ticked together."""

    currency: str
    awards: list[Shown] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(award.amount for award in self.awards)

    @property
    def value(self) -> str:
        seen = " ".join(f"{award.id}:{plain(award.amount, self.currency)}" for award in self.awards)
        return seen + "".join(f":{each.report.pk}" for each in self.awards[0].contenders)


@post_view(Right.APPROVE)
def approve_one(request: ProgramRequest, pk: int) -> HttpResponse:
    actor, program = request.user, request.program
    award, back = award_listed(actor, program, pk), next_or(request, "award", pk)
    with refusals_as_messages(request):
        amount = request.POST.get("amount", "").strip()
        awards.approve(actor=actor, program=program, award_id=pk, amount=amount, despite=())
        award.refresh_from_db()
        messages.success(request, f"{award} is {award.state}.")
        return redirect(back)
    return _onward(request, [pk], back)


@form_view(Right.APPROVE)
def approve_many(request: ProgramRequest) -> HttpResponse:
    if request.method == "GET":
        return _preview(request)
    seen, despite, back = {}, {}, next_or(request, "awards")
    for match in filter(None, map(_TICKED.fullmatch, request.POST.getlist("awards"))):
        overridden = set(map(int, match[2].split(":")[1:]))
        for pk, amount in (each.split(":") for each in match[1].split()):
            seen[int(pk)], despite[int(pk)] = amount, overridden
    with refusals_as_messages(request):
        if not seen:
            raise BadInput("Tick the awards to approve.")
        outcome = awards.approve_many(
            actor=request.user, program=request.program, seen=seen.items(), despite=despite
        )
        _tell(request, outcome)
        return _onward(request, outcome.refusals, back)
    # The whole form was refused, so show it again as things are now.
    return redirect(request.get_full_path()) if request.GET else _onward(request, seen, back)


def _tell(request: ProgramRequest, outcome: awards.Approved) -> None:
    if count := len(outcome.awards):
        total = pretty(outcome.total, request.program.currency)
        messages.success(request, f"Approved {count:,} of {count + len(outcome.refusals):,}: {total}.")
    for refusal in list(outcome.refusals.values())[:MOST_REFUSALS]:
        messages.error(request, str(refusal))
    if (more := len(outcome.refusals) - MOST_REFUSALS) > 0:
        messages.error(request, f"{more:,} more {pluralize(more, 'was,were')} not approved.")


def _onward(request: ProgramRequest, refused: Collection[int], back: str) -> HttpResponse:
    """To the page that asks about those which have contenders, if any has."""
    listed = Award.objects.listed_for(request.user, request.program).filter(pk__in=refused).order_by("pk")
    ids = listed.values_list("pk", flat=True)
    rows = shown_with_contenders(request.user, request.program, ids) if refused else []
    warned = ",".join(str(row.id) for row in rows if row.may_approve and row.contenders)
    return redirect(link(request, "awards-approve", warned=warned, next=back) if warned else back)


def _asked(request: ProgramRequest) -> QuerySet[Award]:
    """All that the list's filters match, or the awards that the address names."""
    if "all" in request.GET:
        chosen = AwardFilter(request.GET)
        cleaned(chosen.form)
        return chosen.chosen(request.user, request.program).filter(state=Award.State.PROPOSED)
    named = [each.partition(":")[0] for each in request.GET.getlist("awards")]
    ids = re.findall(_ID, ",".join([request.GET.get("warned", ""), *named]))[:MOST_AT_ONCE]
    return Award.objects.listed_for(request.user, request.program).filter(pk__in=ids)


def _grouped(rows: Iterable[tuple[object, Shown]], currency: str) -> dict[object, _Group]:
    groups: dict[object, _Group] = defaultdict(lambda: _Group(currency))
    for key, row in rows:
        groups[key].awards.append(row)
    return dict(groups)


def _preview(request: ProgramRequest) -> HttpResponse:
    user, program, currency = request.user, request.program, request.program.currency
    found = _asked(request).select_related("report").defer("report__body", "explanation", "policy")
    asked = list(found.order_by("pk"))
    refusals = approval_refusals(user, program, asked)
    ready = [award for award in asked if award.pk not in refusals]
    rows = shown_with_contenders(user, program, [award.pk for award in ready[:MOST_AT_ONCE]])
    clear = _Group(currency, [row for row in rows if not row.contenders])
    contested = _grouped(((row.finding_id, row) for row in rows if row.contenders), currency).values()
    log_views(request, [*rows, *(each.report for group in contested for each in group.awards[0].contenders)])
    leaving = paid_on_approval(program.pk, ready[:MOST_AT_ONCE])
    remaining, kept = budget_of(program).remaining, kept_beside(program, ready[:MOST_AT_ONCE])
    if remaining is not None:
        remaining -= kept
    findings = _grouped(((row.finding_id, row) for row in clear.awards), currency).values()
    context = {
        "everything": _Group(currency, rows),
        "clear": clear,
        "findings": sorted(findings, key=lambda group: -group.total),
        "contested": contested,
        "platforms": _grouped(((row.channel, row) for row in rows if row.id in leaving), currency),
        "seconds": UNDO_WINDOW.seconds,
        "remaining": remaining and max(remaining, 0),
        "kept": kept,
        "left": None if remaining is None else remaining - sum(row.amount for row in rows),
        "refusals": list(refusals.values()),
        "later": len(ready[MOST_AT_ONCE:]),
        "next": next_or(request, "awards"),
    }
    return render(request, "payouts/approving.html", context)
