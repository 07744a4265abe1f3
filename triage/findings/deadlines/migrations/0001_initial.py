import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import triage.findings.deadlines.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0005_reclustering"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "program",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="programs.program",
                    ),
                ),
                (
                    "days",
                    models.JSONField(default=dict, help_text="Business days by kind, where not the default."),
                ),
                (
                    "days_by_severity",
                    models.JSONField(default=dict, help_text="The same, under each severity."),
                ),
                (
                    "workdays",
                    models.JSONField(
                        default=triage.findings.deadlines.models.monday_to_friday, help_text="Monday is 0."
                    ),
                ),
                (
                    "country",
                    models.CharField(
                        blank=True, help_text="Whose public holidays count: US, DE-BY.", max_length=40
                    ),
                ),
                ("holidays", models.JSONField(default=list, help_text="Further days off, as ISO dates.")),
                ("critical_hours", models.FloatField(default=4)),
                ("acknowledge_minutes", models.PositiveIntegerField(default=30)),
                (
                    "rota",
                    models.JSONField(default=list, help_text="The ids of the users who take turns on call."),
                ),
                (
                    "rota_starts",
                    models.DateField(
                        blank=True, help_text="The first day of the first one's shift.", null=True
                    ),
                ),
                ("shift_days", models.PositiveIntegerField(default=7)),
            ],
        ),
        migrations.CreateModel(
            name="Alarm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "since",
                    models.DateTimeField(
                        help_text="When the claim was made, or the finding was rated critical."
                    ),
                ),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("escalates_at", models.DateTimeField(blank=True, null=True)),
                ("escalated_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "acknowledged_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "called",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alarms",
                        to="findings.finding",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alarm",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["program", "raised_at"], name="alarm_by_date"),
                    models.Index(
                        condition=models.Q(("escalates_at__isnull", False)),
                        fields=["program", "escalates_at"],
                        name="alarm_escalates",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Clock",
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
                            ("first_response", "First response"),
                            ("link_check", "Link check"),
                            ("triage", "Triage"),
                            ("reply", "Follow-up reply"),
                            ("bounty", "Bounty"),
                            ("resolution", "Resolution"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("met", "Met"),
                            ("missed", "Missed"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                (
                    "pauses",
                    models.JSONField(default=list, help_text="Finished pauses, as pairs of POSIX times."),
                ),
                (
                    "halted_at",
                    models.DateTimeField(blank=True, help_text="When it was paused or stopped.", null=True),
                ),
                ("due_at", models.DateTimeField()),
                (
                    "urgent",
                    models.BooleanField(
                        default=False, help_text="It counts clock hours, for a likely critical."
                    ),
                ),
                (
                    "historic",
                    models.BooleanField(
                        default=False, help_text="It came with old history, and never escalates."
                    ),
                ),
                (
                    "escalates_at",
                    models.DateTimeField(blank=True, help_text="Empty if it will not, or has.", null=True),
                ),
                ("escalated_at", models.DateTimeField(blank=True, null=True)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="clocks",
                        to="findings.finding",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="clocks",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["program", "status", "kind", "halted_at", "finding"], name="clock_outcomes"
                    ),
                    models.Index(fields=["program", "status", "due_at", "finding"], name="clock_by_due"),
                    models.Index(
                        condition=models.Q(("escalates_at__isnull", False)),
                        fields=["program", "escalates_at"],
                        name="clock_escalates",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Wakeup",
            fields=[
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="findings.finding",
                    ),
                ),
                ("at", models.DateTimeField(blank=True, null=True)),
                (
                    "settle",
                    models.BooleanField(default=False, help_text="Its owner and counts are in doubt too."),
                ),
                (
                    "program",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["program", "at"], name="wakeup_by_time"),
                    models.Index(
                        condition=models.Q(("settle", True)),
                        fields=["program", "settle"],
                        name="wakeup_settles",
                    ),
                ],
            },
        ),
    ]
