"""The door to every page of a program."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.views.decorators.cache import never_cache

from triage.programs.access import Right, check, rights_of
from triage.programs.models import Program, User

View = Callable[..., HttpResponseBase]


class ProgramRequest(HttpRequest):
    user: User
    program: Program
    rights: frozenset[Right]


def program_view(right: Right = Right.VIEW) -> Callable[[View], View]:
    """Turn the URL's slug into `request.program`: 404 for an outsider, 403 for a member without `right`."""

    def decorate(view: View) -> View:
        @never_cache
        @login_required
        @wraps(view)
        def guarded(request: ProgramRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            request.program = Program.objects.get_visible(request.user, slug=slug)
            request.rights = rights_of(request.user, request.program)
            check(request.rights, right)
            with timezone.override(request.program.timezone):
                return view(request, **kwargs)

        return guarded

    return decorate
