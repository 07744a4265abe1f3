"""A refusal as JSON: `{"detail": "the cause"}`."""

from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from triage.common.errors import TriageError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, TriageError):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)
