"""The door to every page of a program."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from triage.programs.access import Right, check
from triage.programs.admission import TotpRequired, admit
from triage.programs.models import Program, User

View = Callable[..., HttpResponseBase]


class UserRequest(HttpRequest):
    user: User


class ProgramRequest(UserRequest):
    program: Program
    rights: frozenset[Right]


def user_view(view: View) -> View:
    """A page for anyone who is signed in, which no cache may keep."""
    return never_cache(login_required(view))


def program_view(right: Right = Right.VIEW) -> Callable[[View], View]:
    """Turn the URL's slug into `request.program`: 404 for an outsider, 403 for a member without `right`."""

    def decorate(view: View) -> View:
        @user_view
        @wraps(view)
        def guarded(request: ProgramRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            try:
                request.program, request.rights = admit(request.user, slug)
            except TotpRequired as refusal:
                return render(request, "accounts/totp_required.html", {"refusal": refusal}, status=403)
            check(request.rights, right)
            with timezone.override(request.program.timezone):
                return view(request, **kwargs)

        return guarded

    return decorate
