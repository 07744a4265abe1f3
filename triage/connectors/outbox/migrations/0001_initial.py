import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("connectors", "0001_initial"),
        ("findings", "0004_erased"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Pace",
            fields=[
                ("key", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("spent_until", models.FloatField(default=0)),
                ("paused_until", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(db_index=False, max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("slack", "Slack"),
                            ("email", "E-mail to a list"),
                            ("owners", "E-mail to owners"),
                            ("jira", "Jira"),
                            ("github", "GitHub issues"),
                            ("webhook", "Signed webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("sealed_credentials", models.TextField(blank=True)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="channels",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Job",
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
                            ("reply", "Reply"),
                            ("state", "State"),
                            ("severity", "Severity"),
                            ("award", "Award"),
                            ("notice", "Notice"),
                            ("issue", "Tracker issue"),
                            ("event", "Webhook"),
                            ("fetch", "Fetch"),
                            ("download", "Attachment"),
                            ("poll", "Poll"),
                            ("backfill", "History"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "lane",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Read"), (2, "Write"), (3, "Channel"), (4, "Members")]
                    ),
                ),
                ("target", models.BigIntegerField(help_text="The id of its source, channel or program.")),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Urgent"), (1, "Live"), (2, "Files"), (3, "History"), (4, "Listing")],
                        default=1,
                    ),
                ),
                (
                    "thread",
                    models.CharField(
                        blank=True, help_text="Jobs that share it leave in order.", max_length=100
                    ),
                ),
                (
                    "key",
                    models.CharField(blank=True, help_text="No second job is made with it.", max_length=255),
                ),
                ("summary", models.CharField(blank=True, max_length=500)),
                ("data", models.JSONField(blank=True, default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting"),
                            ("failed", "Failed"),
                            ("done", "Done"),
                            ("dry_run", "Dry run"),
                            ("skipped", "Not sent"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "uncertain",
                    models.BooleanField(default=False, help_text="An attempt may have taken effect."),
                ),
                (
                    "doubted",
                    models.BooleanField(
                        default=False, help_text="It failed on a doubt, which retrying overrules."
                    ),
                ),
                ("note", models.TextField(blank=True, help_text="Why it failed, waits or was not sent.")),
                ("transcript", models.TextField(blank=True, help_text="What was sent, or would have been.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="outbox.channel",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="findings.finding",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="findings.message",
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
                        related_name="jobs",
                        to="findings.report",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="connectors.source",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mirror",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(blank=True, max_length=40)),
                (
                    "written_at",
                    models.DateTimeField(
                        blank=True, help_text="When we last set its state there.", null=True
                    ),
                ),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="findings.report"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("stamp", models.CharField(max_length=255)),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sightings",
                        to="connectors.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sync",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "write_back",
                    models.CharField(
                        choices=[("off", "Off"), ("dry_run", "Dry run"), ("on", "On")],
                        default="off",
                        max_length=10,
                    ),
                ),
                ("poll_seconds", models.PositiveIntegerField(default=120, help_text="0 for no polling.")),
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sync",
                        to="connectors.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("url", models.TextField(blank=True)),
                (
                    "channel",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="outbox.channel",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tickets",
                        to="findings.finding",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="channel",
            constraint=models.UniqueConstraint(fields=("program", "name"), name="one_channel_per_name"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "lane", "target", "priority", "id"], name="job_by_lane"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["thread", "state"], name="job_by_thread"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["program", "state", "id"], name="job_by_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("key",), name="one_job_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("source", "external_id"), name="one_sighting_per_id"),
        ),
    ]
