"""One JSON object per log line, with no report text."""

import json
import logging
import traceback
from datetime import UTC, datetime

SECRET_PARTS = ("secret", "key")
"""What routes call the part of a sign-in, invitation or reset link that lets its holder in."""


def _message(record: logging.LogRecord) -> str:
    """Django names the path of a request that failed, and a link that failed is still good."""
    message = record.getMessage()
    if route := getattr(getattr(record, "request", None), "resolver_match", None):
        for secret in filter(None, map(route.kwargs.get, SECRET_PARTS)):
            message = message.replace(str(secret), "[secret]")
    return message


class JsonFormatter(logging.Formatter):
    """Gives an exception's type and frames, never its message: drivers and parsers quote their input."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Celery puts the exception's text among the arguments, so these are left out too.
            from_celery = record.name.startswith("celery.app.trace")
            line["message"] = "A task failed" if from_celery else _message(record)
            line["error"] = type(error).__name__
            line["frames"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(record.exc_info[2])
            ]
        else:
            line["message"] = _message(record)
        return json.dumps(line)
