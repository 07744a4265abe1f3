"""Payees: entering, importing and sharing them, and the second person's decision on a change."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.common.errors import BadInput, Stale
from triage.findings.models import Reporter
from triage.findings.versions import Repeated
from triage.payouts.listing import reporter_listed, with_payees
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.payouts.payee_import import Outcome
from triage.payouts.payee_listing import (
    Names,
    Show,
    held_payees,
    names_of,
    payee_known,
    payee_table,
    payees_found,
    pending_changes,
    reporters_found,
    unpaid_by_reporter,
    with_names,
)
from triage.payouts.payees import followers_of, may_share
from triage.programs.access import Right
from triage.programs.ids import is_id
from triage.web.access import ProgramRequest
from triage.web.forms import EditForm, cleaned
from triage.web.generic import button_view, form_view, get_view, go_to, post_view, posted
from triage.web.payouts.shared import IdForm, download, page_of
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.workflows.payouts.payees import (
    import_payees,
    preview_again,
    preview_import,
    release_payee,
    release_payees,
    save_payee,
    share_payee,
    turn_down_payees,
    unshare_payee,
)

MOST_FOUND = 10


class PayeeForm(EditForm):
    name = forms.CharField(label="Legal name", required=False)
    email = forms.CharField(label="E-mail for PayPal or Wise", required=False, widget=forms.EmailInput)
    iban = forms.CharField(label="IBAN", required=False)
    country = forms.CharField(required=False, help_text="Two letters, such as DE.")
    is_company = forms.BooleanField(label="A company, not a person", required=False)
    tax_form = forms.ChoiceField(choices=Payee.TaxForm.choices)


class ShareForm(IdForm):
    version = forms.IntegerField(required=False)


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Table", help_text="CSV or xlsx. Nothing is stored until you confirm the preview."
    )


@get_view(Right.PAYEES)
def payees(request: ProgramRequest) -> HttpResponse:
    user, program, show = request.user, request.program, request.GET.get("show", "")
    reporters = reporters_found(user, program, show=show, q=request.GET.get("q", ""))
    if "csv" in request.GET:
        return download("payees", payee_table(user, program, reporters))
    page = page_of(request, reporters.order_by("-owed", "handle", "pk"))
    rows = with_payees(user, list(page))
    with_names(user, program, (row.payee for row in rows))
    unpaid = unpaid_by_reporter(user, rows)
    for row in rows:
        row.unpaid, row.others = unpaid[row.pk], row.payee and row.payee.stands_for.without([row.pk])
    context = {"page": page, "rows": rows, "show": show, "tabs": Show.choices}
    return render(request, "payouts/payees.html", context | {"held": held_payees(user, program).count()})


def _moving_with(request: ProgramRequest, reporter: Reporter) -> Names:
    """The reporter, and the linked identities whose money goes wherever theirs does."""
    return names_of(request.user, request.program, {reporter.pk: [reporter, *followers_of(reporter)]})[
        reporter.pk
    ]


@form_view(Right.PAYEES)
def payee_page(request: ProgramRequest, pk: int) -> HttpResponse:
    user, program = request.user, request.program
    reporter = reporter_listed(user, program, pk)
    payee = payee_of(pk)
    form = PayeeForm(posted(request), initial=(payee or Payee()).details)
    if form.is_valid():
        with refusals_on(form):
            save_payee(actor=user, program=program, reporter_id=pk, details=form.cleaned_data)
            return go_to(request, "payee", pk, saying="Saved.")
    find = request.GET.get("find", "").strip()
    found = [each for each in payees_found(user, find) if each != payee] if find else []
    with_names(user, program, [payee, *found[:MOST_FOUND]])
    names = vars(payee)["stands_for"] if payee else _moving_with(request, reporter)
    context = {
        "reporter": reporter,
        "payee": payee,
        "form": form,
        "names": names,
        "others": names.without([pk]),
        "may_share": may_share(reporter),
        "find": find,
        "found": found[:MOST_FOUND],
        "more": len(found[MOST_FOUND:]),
    }
    return render(request, "payouts/payee.html", context | payee_hold_context(request, pk))


@form_view(Right.PAYEES)
def payee_share(request: ProgramRequest, pk: int) -> HttpResponse:
    """A GET says what sharing would do."""
    user, program = request.user, request.program
    reporter = reporter_listed(user, program, pk)
    with refusals_as_messages(request):
        given = cleaned(ShareForm(posted(request) or request.GET))
        if request.method == "POST":
            share_payee(
                actor=user, program=program, reporter_id=pk, payee_id=given["id"], version=given["version"]
            )
            return go_to(request, "payee", pk, saying="Shared. A second person has to release it.")
        payee = payee_known(user, given["id"])
        if may_share(reporter) and payee != payee_of(pk):
            with_names(user, program, [payee])
            moving = _moving_with(request, reporter)
            unpaid = unpaid_by_reporter(user, moving.reporters).total()
            context = {"reporter": reporter, "payee": payee, "moving": moving, "unpaid": unpaid}
            return render(request, "payouts/payee_share.html", context)
    return go_to(request, "payee", pk)


@button_view(Right.PAYEES, "payee", same_pk=True)
def payee_unshare(request: ProgramRequest, pk: int) -> str:
    unshare_payee(actor=request.user, program=request.program, reporter_id=pk)
    return "This reporter no longer shares a payee. Enter their own details."


@form_view(Right.PAYEES)
def payees_import(request: ProgramRequest) -> HttpResponse:
    who: dict[str, Any] = {"actor": request.user, "program": request.program}
    context: dict[str, Any] = {}
    if confirmation := request.POST.get("confirmation"):
        form = ImportForm()
        try:
            count = len(import_payees(**who, confirmation=confirmation).stored)
            return go_to(
                request, "payee-changes", saying=f"{_changes(count)} stored, for a second person to release."
            )
        except Repeated as error:
            messages.warning(request, str(error))
            return go_to(request, "payee-changes")
        except Stale as error:
            context = {"plan": preview_again(**who, confirmation=confirmation), "refusal": error}
    else:
        form = ImportForm(posted(request), request.FILES or None)
        if form.is_valid():
            with refusals_on(form):
                context = {"plan": preview_import(**who, file=form.cleaned_data["file"])}
    if plan := context.get("plan"):
        context |= {
            outcome.value: [row for row in plan.rows if row.outcome is outcome] for outcome in Outcome
        }
    else:
        context["missing"] = reporters_found(request.user, request.program, show=Show.MISSING).count()
    return render(request, "payouts/payees_import.html", context | {"form": form})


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


def _changes_page(request: ProgramRequest) -> HttpResponse:
    pending = pending_changes(request.user, request.program, held_payees(request.user, request.program))
    mine = [each for each in pending if each.may_release]
    others = [each for each in pending if not each.may_release]
    context = {
        "mine": mine,
        "others": others,
        "waiting": sum(each.waiting for each in mine),
        "own": [each for each in others if each.may_turn_down],
        "left_out": {int(pk) for pk in request.POST.getlist("left_out") if is_id(pk)},
    }
    return render(request, "payouts/payee_changes.html", context)


@get_view(Right.APPROVE)
def payee_changes(request: ProgramRequest) -> HttpResponse:
    return _changes_page(request)


def _decide(request: ProgramRequest, workflow: Callable[..., int], done: str) -> HttpResponse:
    with refusals_as_messages(request):
        count = workflow(actor=request.user, program=request.program, versions=_versions_seen(request))
        return go_to(
            request,
            "payee-changes",
            saying=f"{_changes(count)} {done}." if count else "That was done already.",
        )
    # A redirect would clear the ticks, and the next try would then release what was left out.
    return _changes_page(request) if "left_out" in request.POST else go_to(request, "payee-changes")


@post_view(Right.APPROVE)
def changes_release(request: ProgramRequest) -> HttpResponse:
    return _decide(request, release_payees, "released")


@post_view(Right.APPROVE)
def changes_turn_down(request: ProgramRequest) -> HttpResponse:
    return _decide(request, turn_down_payees, "turned down, and what was last released is back")
