import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0004_erased"),
        ("programs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Recluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planning", "Planning"),
                            ("ready", "Ready"),
                            ("applying", "Applying"),
                            ("applied", "Applied"),
                            ("discarded", "Discarded"),
                        ],
                        default="planning",
                        max_length=10,
                    ),
                ),
                ("total", models.PositiveIntegerField(help_text="The reports that no person has placed.")),
                ("examined", models.PositiveIntegerField(default=0)),
                ("cursor", models.BigIntegerField(default=0, help_text="The last report that was examined.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReclusterMove",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(help_text="The text of the report that was matched."),
                ),
                (
                    "was_linked",
                    models.BooleanField(
                        help_text="It had an automatic link, rather than a finding of its own."
                    ),
                ),
                ("probability", models.FloatField()),
                ("evidence", models.JSONField(blank=True, default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[("planned", "Planned"), ("made", "Made"), ("skipped", "Skipped")],
                        default="planned",
                        max_length=10,
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="findings.report",
                    ),
                ),
                (
                    "recluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="moves",
                        to="findings.recluster",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="findings.report"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
