from typing import Any

from django.core.management.base import CommandParser

from triage.cli.base import TriageCommand
from triage.common.errors import NotFound
from triage.common.text import storable
from triage.programs.credentials import TOKEN_DAYS, token_create
from triage.programs.models import User


class Command(TriageCommand):
    help = "Print a new API token for a user. Send it as `Authorization: Bearer <token>`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="What the user's list of tokens calls it.")
        parser.add_argument("--days", type=int, default=TOKEN_DAYS, help="How long it lasts.")

    def handle(self, *, username: str, name: str, days: int, **options: Any) -> None:
        user = User.objects.filter(username=storable(username), is_active=True).first()
        if user is None:
            raise NotFound(f"There is no user {username!r}.")
        self.stdout.write(token_create(user=user, name=name, days=days))
