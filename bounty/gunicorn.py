"""Gunicorn's settings. `serve` adds the address and the number of workers."""

threads = 8
preload_app = True
graceful_timeout = 5
control_socket_disable = True
loglevel = "warning"
