"""Keeping child processes running, and stopping them together."""

import ctypes
import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

logger = logging.getLogger(__name__)

GRACE_SECONDS = 10
RESTART_PAUSE_SECONDS = 2
PR_SET_PDEATHSIG = 1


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
