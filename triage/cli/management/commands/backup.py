from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from triage.backup import backup_write
from triage.cli import database
from triage.cli.base import TriageCommand


class Command(TriageCommand):
    help = "Write the database and attachments to one file. It is consistent even while serving."
    needs_database = False  # A database from an older version is backed up as it is, before an upgrade.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--with-keys", action="store_true", help="include the key that decrypts credentials"
        )

    def handle(self, *, file: Path, with_keys: bool, **options: Any) -> None:
        database.require_tables()
        written = backup_write(file, with_key=with_keys)
        self.stdout.write(
            f"Wrote {file}: {written.rows['findings_report']} reports, "
            f"{sum(written.rows.values())} rows in all, "
            f"{len(written.files)} files, {'and the key' if with_keys else 'no key'}."
        )
        if with_keys and settings.SECRET_KEY_FALLBACKS:
            self.stderr.write("The keys in BOUNTY_OLD_SECRET_KEYS are not in it. Keep them too.")
        if written.missing:
            raise CommandError(f"These files are missing from the storage: {', '.join(written.missing)}")
