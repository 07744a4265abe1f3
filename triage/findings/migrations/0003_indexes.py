from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0002_append_only_history"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="report",
            name="report_by_date",
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("held", False), ("needs_attention", True)),
                fields=["program", "owner", "submitted_at", "due_at"],
                name="finding_load",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["program", "merged_into", "submitted_at"], name="finding_by_date"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["program", "decided_by", "decided_at"], name="finding_by_decider"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["program", "submitted_at", "finding"], name="report_by_date"),
        ),
    ]
