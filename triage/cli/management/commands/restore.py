import os
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction

from triage.backup import backup_restore, fingerprint, key_is_at_hand
from triage.cli import database
from triage.cli.base import TriageCommand
from triage.findings.models import Message, Report
from triage.findings.search.index import messages_reindex, reports_index


class Command(TriageCommand):
    help = "Load a backup into an empty database, SQLite or PostgreSQL, and bring it up to this version."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest = backup_restore(file)
        if not key_is_at_hand(manifest):
            self._adopt(manifest["key"])  # First, since a migration may encrypt.
        database.prepare()
        with transaction.atomic():
            reports_index(Report.objects.all())  # Each kind of database has its own search index.
            messages_reindex(Message.objects.all())
        self.stdout.write(
            f"Restored {manifest['rows']['findings_report']} reports and {len(manifest['files'])} files, "
            f"as they were at {manifest['created_at']}."
        )

    def _adopt(self, key: str | None) -> None:
        if key is None:
            self.stderr.write(
                "The backup was made with another key. Until that is in BOUNTY_OLD_SECRET_KEYS, stored "
                "credentials, authenticators and payees' details cannot be read."
            )
            return
        path = settings.BOUNTY_HOME / "secret.key"
        if path.exists():  # Another database or an older backup may need it.
            kept = path.rename(f"{path}.{fingerprint(path.read_text())}")
            self.stdout.write(f"The key that was here is now {kept}.")
        path.touch(mode=0o600)
        path.write_text(key)
        self.stdout.write(f"Restored the key to {path}.")
        if os.environ.get("BOUNTY_SECRET_KEY"):
            self.stderr.write(
                "BOUNTY_SECRET_KEY holds another key: add the restored one to BOUNTY_OLD_SECRET_KEYS."
            )
        else:
            settings.SECRET_KEY = key
