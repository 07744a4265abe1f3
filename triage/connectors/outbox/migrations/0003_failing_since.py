from typing import Any

from django.conf import settings
from django.db import migrations, models


def fill(apps: Any, _editor: Any) -> None:
    """A job that is still being tried gets its time at its next failure."""
    failed = apps.get_model("outbox", "Job").objects.filter(state="failed", doubted=False)
    failed.update(failing_since=models.F("finished_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0002_kinds_from_folders"),
        ("findings", "0014_flag_topics"),
        ("outbox", "0002_kinds_from_folders"),
        ("programs", "0003_validators"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="failing_since",
            field=models.DateTimeField(
                blank=True, help_text="The first of its failures in a row.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "Waiting"),
                    ("failed", "Failed"),
                    ("done", "Done"),
                    ("dry_run", "Dry run"),
                    ("skipped", "Skipped"),
                ],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("failing_since__isnull", False)), fields=["program"], name="job_failing"
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
