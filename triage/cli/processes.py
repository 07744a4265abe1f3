"""The processes that `serve` runs: starting them, keeping them running, and stopping them together."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from triage.common.errors import Conflict

logger = logging.getLogger(__name__)

GRACE_SECONDS = 10
RESTART_PAUSE_SECONDS = 2
PR_SET_PDEATHSIG = 1

# -P keeps whatever lies in the working folder from being imported.
PYTHON = (sys.executable, "-P", "-m")
CELERY = (*PYTHON, "celery", "--app", "bounty", "--quiet")
TASK_THREADS = 6


@dataclass
class Child:
    name: str
    command: Sequence[str]
    descriptors: Sequence[int] = ()
    defaults: Mapping[str, str] = field(default_factory=dict)
    """Variables of its own, unless the environment has them."""


def _end_with_parent() -> None:
    """Even `kill -9` of the supervisor then leaves nothing behind."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def supervise(children: Sequence[Child], environment: Mapping[str, str]) -> None:
    """Run until Ctrl-C or SIGTERM, starting again any child that ends."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    def start(child: Child) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            child.command,
            env={**child.defaults, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # Logs go to stderr. Here Celery would announce its shutdown in prose.
            pass_fds=child.descriptors,
            preexec_fn=_end_with_parent,
        )

    running = [start(child) for child in children]
    try:
        while not stopping.wait(0.5):
            for place, child in enumerate(children):
                status = running[place].poll()
                if status is not None and not stopping.wait(RESTART_PAUSE_SECONDS):
                    logger.warning("The %s ended with status %s, and is started again.", child.name, status)
                    running[place] = start(child)
    finally:
        _stop(running)


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()  # Its work is in the database, and the next start resumes it.
            process.wait()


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
