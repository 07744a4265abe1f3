from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand, user_named
from triage.programs.accounts import totp_reset
from triage.programs.credentials import link_create


class Command(TriageCommand):
    help = "Print a one-time sign-in link for a user who is locked out. It lets them choose a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--reset-totp", action="store_true", help="also forget their authenticator app and recovery codes"
        )

    def handle(self, *, username: str, reset_totp: bool, **options: Any) -> None:
        user = user_named(username)
        if reset_totp:
            totp_reset(user=user)
        self.stdout.write(link_create(user=user))
