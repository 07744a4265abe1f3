"""Getting in."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from triage.common.errors import NotFound
from triage.programs.credentials import link_redeem
from triage.programs.models import Program
from triage.web.access import ProgramRequest


@login_required
def home(request: ProgramRequest) -> HttpResponse:
    program = Program.objects.visible_to(request.user).order_by("pk").first()
    if program is None:
        raise NotFound("You are not a member of any program. Ask a lead to invite you.")
    return redirect("queue", program.slug)


def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    user = link_redeem(secret)
    if user is None:
        raise NotFound("This link has been used or has expired. Ask a lead for a new one.")
    login(request, user)
    return redirect("home")
