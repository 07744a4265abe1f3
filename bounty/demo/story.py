"""Two weeks of an invented program, in order."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec

from bounty.demo import arrivals, reviewers
from bounty.demo.stage import DAYS, Demo
from triage.cli import database
from triage.programs.models import User

# The reviewers have been away for the last days, so that there is work in the queue.
WORKED_DAYS = DAYS - 3
AREAS = ("accounts", "sources", "matching", "desk", "evidence", "disclosure", "payouts", "routing", "outbox")


def _steps(name: str) -> list[Callable[[Demo], None]]:
    modules = [import_module(f"bounty.demo.{area}") for area in AREAS if find_spec(f"bounty.demo.{area}")]
    return [getattr(module, name) for module in modules if hasattr(module, name)]


def play() -> None:
    database.prepare()
    demo = Demo()
    with demo.at(demo.start):
        for step in _steps("prepare"):
            step(demo)
    shifts = [demo.start + timedelta(days=day) for day in range(1, WORKED_DAYS + 1)]
    for row in arrivals.rows(demo):
        while shifts and shifts[0] < row["created_at"]:
            with demo.at(shift := shifts.pop(0)):
                reviewers.work(demo, shift)
        with demo.at(row["created_at"]):
            arrivals.arrive(demo, row)
    for step in _steps("stage"):
        step(demo)


def welcome(address: str) -> str:
    """Give everyone a new password, and say how to sign in."""
    password = secrets.token_urlsafe(12)
    users = list(User.objects.order_by("pk"))
    users[0].set_password(password)
    User.objects.update(password=users[0].password)
    return (
        f"\nSign in at {address}/\n  Username: {users[0].username}\n  Password: {password}\n"
        f"The same password signs in {', '.join(user.username for user in users[1:])}.\n"
    )
