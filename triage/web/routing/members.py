"""Teams, capacity and time away."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from triage.findings.routing.models import Absence, Team
from triage.programs.access import Right
from triage.programs.days import local_day
from triage.web.access import ProgramRequest, program_view
from triage.web.forms import DayField, EditForm, untouched
from triage.web.refusals import refusals_as_messages, refusals_on
from triage.web.routing.forms import choices_set, member_choices
from triage.web.settings.forms import posted
from triage.workflows import routing


class TeamForm(EditForm):
    name = forms.CharField()
    usernames = forms.MultipleChoiceField(label="Members", widget=forms.CheckboxSelectMultiple)


class AwayForm(forms.Form):
    username = forms.ChoiceField(label="Member")
    first_day = DayField()
    last_day = DayField()


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def team(request: ProgramRequest, pk: int | None = None) -> HttpResponse:
    program = request.program
    stored = None if pk is None else Team.objects.within(program).get_visible(request.user, pk=pk)
    initial = {"name": stored.name, "usernames": stored.usernames} if stored else None
    form = TeamForm(posted(request), initial=initial)
    choices_set(form, "usernames", member_choices(program))
    if form.is_valid():
        with refusals_on(form):
            routing.save_team(actor=request.user, program_id=program.pk, team_id=pk, **form.cleaned_data)
            messages.success(request, "The team is saved.")
            return redirect("settings-routing", program.slug)
    return render(
        request, "routing/team.html", {"form": form, "team": stored}, status=422 if form.errors else 200
    )


@program_view(Right.MANAGE)
@require_POST
def team_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        routing.remove_team(actor=request.user, program_id=request.program.pk, team_id=pk)
        messages.success(request, "The team is removed.")
    return redirect("settings-routing", request.program.slug)


@program_view(Right.MANAGE)
@require_POST
def capacity(request: ProgramRequest) -> HttpResponse:
    form = forms.Form(request.POST, prefix="capacity")
    for username, _ in member_choices(request.program):
        name = form.add_prefix(username)
        if name in request.POST and not untouched(request.POST, name):
            form.fields[username] = forms.IntegerField(required=False)
    if form.is_valid():
        with refusals_as_messages(request):
            routing.set_capacities(
                actor=request.user, program_id=request.program.pk, limits=form.cleaned_data
            )
            messages.success(request, "Capacities are saved.")
    else:
        messages.error(
            request, f"The capacity of {next(iter(form.errors))} must be a whole number, or empty."
        )
    return redirect("settings-routing", request.program.slug)


@program_view(Right.TRIAGE)
@require_http_methods(["GET", "POST"])
def away(request: ProgramRequest) -> HttpResponse:
    program, me = request.program, request.user.username
    form = AwayForm(posted(request), initial={"username": me})
    choices_set(form, "username", member_choices(program) if Right.MANAGE in request.rights else [(me, me)])
    if form.is_valid():
        with refusals_on(form):
            routing.add_absence(actor=request.user, program_id=program.pk, **form.cleaned_data)
            messages.success(request, "Saved. Waiting work is rerouted on the first day away.")
            return redirect("away", program.slug)
    absences = Absence.objects.visible_to(request.user).within(program).select_related("member__user")
    context = {
        "form": form,
        "absences": absences.filter(last_day__gte=local_day(program), member__active=True),
    }
    return render(request, "routing/away.html", context, status=422 if form.errors else 200)


@program_view(Right.TRIAGE)
@require_POST
def away_remove(request: ProgramRequest, pk: int) -> HttpResponse:
    Absence.objects.within(request.program).get_visible(request.user, pk=pk)
    routing.remove_absence(actor=request.user, absence_id=pk)
    return redirect("away", request.program.slug)
