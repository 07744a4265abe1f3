"""What the frame around every page needs. Each part is read only if the page shows it."""

from functools import partial
from typing import Any, cast

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from triage.programs.access import Right
from triage.programs.models import Program
from triage.results.overview import has_money
from triage.web.access import ProgramRequest
from triage.web.navigation import navigation_for
from triage.web.refusals import REFUSED
from triage.workflows.health import outages, warnings_for


def _banners(request: ProgramRequest) -> list[str]:
    """A failure that waits for a lead has flagged its finding, and needs no banner."""
    return warnings_for(request.program) + [
        f"{outage.headline}, and is being retried. Leads find the cause under Status."
        for outage in outages(request.user, request.program)
        if outage.retrying
    ]


def chrome(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return {}
    context: dict[str, Any] = {
        "my_programs": Program.objects.visible_to(user).order_by("name"),
        "refused_form": lambda: request.session.pop(REFUSED, None),
    }
    if hasattr(request, "rights"):
        inside = cast(ProgramRequest, request)
        money = SimpleLazyObject(partial(has_money, inside.program))
        context |= {
            "has_money": money,
            "program": inside.program,
            "can": {right.value: right in inside.rights for right in Right},
            "navigation": SimpleLazyObject(lambda: navigation_for(inside, money=bool(money))),
            "banners": SimpleLazyObject(partial(_banners, inside)),
        }
    return context
