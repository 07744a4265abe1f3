"""Showing a refused request's cause to the person who made it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.text import capfirst

from triage.common.errors import BadInput, Conflict, TriageError


class RefusalMiddleware(MiddlewareMixin):
    """A refusal that no view caught becomes a page with its status."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TriageError):
            return None
        return render(request, "refused.html", {"error": error}, status=error.status)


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
    """For a button with nothing typed to keep."""
    try:
        yield
    except (BadInput, Conflict) as error:
        messages.error(request, str(error))
