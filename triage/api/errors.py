"""A refusal as JSON: `{"detail": "the cause"}`, and the cause again under the field at fault."""

from typing import Any

from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, Throttled
from rest_framework.response import Response
from rest_framework.views import exception_handler

from triage.api.throttling import CallsPerMinute
from triage.common.errors import TriageError
from triage.common.text import storable_json
from triage.findings.versions import Outdated


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, AuthenticationFailed | NotAuthenticated):  # These are refused before any throttle.
        throttle = CallsPerMinute()
        if not throttle.allow_request(context["request"], context["view"]):
            error = Throttled(throttle.wait())
    if isinstance(error, TriageError):
        keyed = {error.field.partition(".")[0]: [error.cause]} if error.field else {}
        response: Response | None = Response(
            keyed | {"detail": str(error)}, status=412 if isinstance(error, Outdated) else error.status
        )
    else:
        response = exception_handler(error, context)
    if response is not None:
        response.data = storable_json(response.data)  # It may quote input that is not valid Unicode.
    return response
