import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0001_initial"),
        ("programs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExcludedClass",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="excluded_classes",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="SourceTree",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                (
                    "ref",
                    models.CharField(
                        blank=True, help_text="A branch or tag. Empty for HEAD.", max_length=200
                    ),
                ),
                ("refresh_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "revision",
                    models.CharField(
                        blank=True, help_text="Empty until its files are indexed.", max_length=80
                    ),
                ),
                ("files", models.PositiveIntegerField(default=0)),
                ("commits", models.PositiveIntegerField(default=0)),
                (
                    "commits_left",
                    models.PositiveIntegerField(default=0, help_text="Those that are still to be indexed."),
                ),
                ("has_history", models.BooleanField(default=False)),
                ("indexed_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "asset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="source_tree",
                        to="programs.asset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="evidence",
                        serialize=False,
                        to="findings.report",
                    ),
                ),
                (
                    "ticket",
                    models.UUIDField(
                        blank=True, help_text="The change that asks for a fresh check.", null=True
                    ),
                ),
                ("checked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "sources",
                    models.JSONField(
                        blank=True, default=list, help_text="The trees and revisions that were read."
                    ),
                ),
                ("citations", models.JSONField(blank=True, default=list)),
                ("failed", models.BooleanField(default=False)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("ticket__isnull", False)),
                        fields=["program", "report"],
                        name="check_waiting",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("steps", "Has steps"),
                            ("exchange", "Has a request and response"),
                            ("proof", "Has a proof of concept"),
                            ("no_evidence", "No steps or proof"),
                            ("out_of_scope", "Host out of scope"),
                            ("excluded_class", "Excluded class"),
                            ("cvss_mismatch", "CVSS contradicts severity"),
                            ("placeholder", "Template placeholder"),
                            ("burst", "Burst from one account"),
                            ("code_found", "Cited code found"),
                            ("code_older", "Cited code only in an older revision"),
                            ("code_absent", "Cited code not in this revision"),
                            ("code_missing", "Cited code not found"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField()),
                ("subject", models.TextField(blank=True, help_text="What in the report raised it.")),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="signals",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("report", "kind"), name="one_signal_per_kind")
                ],
            },
        ),
    ]
