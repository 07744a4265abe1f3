"""A finding's embargo page, with its view log, and the buttons that lift and release."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from triage.disclosure.viewing import views_of
from triage.findings.embargo import is_auto_embargoed, lookalikes
from triage.findings.models import Report
from triage.programs.access import Right, check
from triage.web.access import ProgramRequest
from triage.web.disclosure.forms import EmbargoForm
from triage.web.disclosure.parts import viewed
from triage.web.generic import button_view, form_view, go_to, load, log_views, paginate
from triage.web.refusals import refusals_on
from triage.workflows import embargoes

LOOKALIKES_SHOWN = 20


@form_view()
def embargo(request: ProgramRequest, pk: int) -> HttpResponse:
    posted = request.method == "POST"
    if posted:
        check(request.rights, Right.TRIAGE)
    finding, me = viewed(request, pk), request.user.username
    members = list(finding.embargo_members.order_by("username").values_list("username", flat=True))
    form = EmbargoForm(request.POST if posted else None, finding=finding, initial=members or [me])
    if form.is_valid():
        with refusals_on(form):
            names = form.cleaned_data["members"]
            embargoes.embargo(
                actor=request.user, finding_id=pk, usernames=names, reason=form.cleaned_data["reason"]
            )
            messages.success(request, f"Only {', '.join(names)} can see {finding} now.")
            return redirect(request.path) if me in names else go_to(request, "disclosure")
    similar = list(
        lookalikes(finding).visible_to(request.user).order_by("embargoed", "pk")[:LOOKALIKES_SHOWN]
    )
    log_views(request, similar)
    context = {
        "finding": finding,
        "form": form,
        "members": members,
        "held": is_auto_embargoed(finding),
        "lookalikes": similar,
        "page": paginate(request, views_of(request.user, finding), 25),
    }
    return render(request, "disclosure/embargo.html", context)


@button_view(Right.TRIAGE, "finding-embargo", same_pk=True)
def lift(request: ProgramRequest, pk: int) -> str:
    finding = viewed(request, pk)
    embargoes.lift(actor=request.user, finding_id=pk)
    return f"Every member can see {finding} again."


@button_view(Right.TRIAGE, "disclosure")
def release(request: ProgramRequest, pk: int) -> str:
    report = load(request, Report.objects, pk)
    finding = embargoes.release(actor=request.user, report_id=pk)
    return f"{report} is released: every member can see {finding}."
