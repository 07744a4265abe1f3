"""Gunicorn's settings. `serve` adds the address and the number of workers."""

from typing import Any

from triage.common.logs import JsonFormatter

threads = 8
preload_app = True
graceful_timeout = 5
control_socket_disable = True
loglevel = "error"  # Its warnings quote malformed requests.


def on_starting(server: Any) -> None:
    """`logconfig_dict` would do this too, but it turns the access log on."""
    for handler in server.log.error_log.handlers:
        handler.setFormatter(JsonFormatter())
