"""The processes that `serve` runs."""

import os
import socket
import sys
from pathlib import Path

from triage.cli.supervisor import Child
from triage.common.errors import Conflict

# -P keeps whatever lies in the working folder from being imported.
PYTHON = (sys.executable, "-P", "-m")
CELERY = (*PYTHON, "celery", "--app", "bounty", "--quiet")
TASK_THREADS = 6


def environment(address: str | None) -> dict[str, str]:
    root = str(Path(__file__).resolve().parents[2])
    values = {"CELERY_SKIP_CHECKS": "1", **os.environ}
    values["PYTHONPATH"] = os.pathsep.join(filter(None, [root, values.get("PYTHONPATH")]))
    if address and not values.get("BOUNTY_URL"):
        values["BOUNTY_URL"] = address
    return values


def listen(host: str, port: int) -> socket.socket:
    """Held by the supervisor, so that requests wait instead of failing while the web server restarts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise Conflict(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def web(listener: socket.socket, workers: int) -> Child:
    options = ("--config=python:bounty.gunicorn", f"--bind=fd://{listener.fileno()}", f"--workers={workers}")
    return Child("web server", (*PYTHON, "gunicorn", *options, "bounty.wsgi"), [listener.fileno()])


def _worker(name: str, *options: str, **defaults: str) -> Child:
    alone = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    node = f"--hostname={name.replace(' ', '-')}-{os.getpid()}@%h"
    return Child(name, (*CELERY, "worker", node, *alone, *options), defaults=defaults)


def workers(matchers: int) -> list[Child]:
    """Matching needs a core and an index in memory. Calls to platforms may hang, so they are apart too.

    A matcher repeats the same few dozen queries, so it has PostgreSQL plan them once.
    """
    return [
        _worker("worker", "--queues=general", "--pool=threads", f"--concurrency={TASK_THREADS}"),
        _worker("network worker", "--queues=network", "--pool=threads", f"--concurrency={TASK_THREADS}"),
        *(
            _worker(f"matcher {number}", "--queues=matching", "--pool=solo", BOUNTY_PREPARE_QUERIES="1")
            for number in range(1, matchers + 1)
        ),
    ]


def scheduler() -> Child:
    return Child("scheduler", (*CELERY, "beat", "--max-interval=1"))
