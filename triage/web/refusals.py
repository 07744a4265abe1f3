"""Showing a refused request's cause to the person who made it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst

from triage.common.errors import BadInput, Conflict, TriageError
from triage.findings.versions import Outdated, Repeated
from triage.web.forms import typed, untouched

REFUSED = "refused form"
"""The session's key for a form that was refused, until the next page takes it."""


class RefusalMiddleware(MiddlewareMixin):
    """A refusal that no view caught becomes a page with its status. An outdated page is shown afresh."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TriageError):
            return None
        back = request.headers.get("Referer", "")
        if isinstance(error, Outdated) and url_has_allowed_host_and_scheme(back, request.get_host()):
            _tell(request, error)
            return HttpResponseRedirect(back, status=303)
        return render(
            request, "refused.html", {"error": error, "typed": typed(request.POST)}, status=error.status
        )


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Put a refusal on the form, so that the view can show it again with what was typed."""
    try:
        yield
    except (BadInput, Conflict) as error:
        refusal_add(form, error)


def refusal_add(form: BaseForm, error: TriageError) -> None:
    """Beside the field at fault, if the form has it."""
    if error.field in form.fields:
        form.add_error(error.field, f"{capfirst(error.cause).rstrip('.')}.")
    else:
        form.add_error(None, str(error))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a view that redirects. The next page puts back what was typed."""
    try:
        yield
    except (BadInput, Conflict) as error:
        _tell(request, error)


def _tell(request: HttpRequest, error: TriageError) -> None:
    if isinstance(error, Repeated):
        messages.warning(request, str(error))
        return
    messages.error(request, str(error))
    sent = {name: value for name, value in request.POST.items() if not untouched(request.POST, name)}
    request.session[REFUSED] = {"path": request.path, "sent": sent, "cause": str(error)}
