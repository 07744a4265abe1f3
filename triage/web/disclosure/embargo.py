"""A finding's embargo page, with its view log, and the buttons that lift and release."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from triage.disclosure.viewing import views_log, views_of
from triage.findings.embargo import is_auto_embargoed, lookalikes
from triage.findings.models import Report
from triage.programs.access import Right, check
from triage.web.access import ProgramRequest, program_view
from triage.web.disclosure.forms import EmbargoForm
from triage.web.disclosure.parts import viewed
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.workflows import embargoes

LOOKALIKES_SHOWN = 20


@program_view()
@require_http_methods(["GET", "POST"])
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
            return redirect(request.path) if me in names else redirect("disclosure", request.program.slug)
    similar = list(
        lookalikes(finding).visible_to(request.user).order_by("embargoed", "pk")[:LOOKALIKES_SHOWN]
    )
    views_log(user=request.user, rows=similar, via=request.path)
    context = {
        "finding": finding,
        "form": form,
        "members": members,
        "held": is_auto_embargoed(finding),
        "lookalikes": similar,
        "page": Paginator(views_of(request.user, finding), 25).get_page(request.GET.get("page")),
    }
    return render(request, "disclosure/embargo.html", context)


@program_view(Right.TRIAGE)
@require_POST
def lift(request: ProgramRequest, pk: int) -> HttpResponse:
    finding = viewed(request, pk)
    with refusals_as_messages(request):
        embargoes.lift(actor=request.user, finding_id=pk)
        messages.success(request, f"Every member can see {finding} again.")
    return redirect("finding-embargo", request.program.slug, pk)


@program_view(Right.TRIAGE)
@require_POST
def release(request: ProgramRequest, pk: int) -> HttpResponse:
    report = Report.objects.within(request.program).get_visible(request.user, pk=pk)
    with refusals_as_messages(request):
        finding = embargoes.release(actor=request.user, report_id=pk)
        messages.success(request, f"{report} is released: every member can see {finding}.")
    return redirect("disclosure", request.program.slug)
