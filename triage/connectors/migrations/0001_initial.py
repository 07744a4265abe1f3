import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0001_initial"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Source",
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
                            ("hackerone", "HackerOne"),
                            ("bugcrowd", "Bugcrowd"),
                            ("intigriti", "Intigriti"),
                            ("github", "GitHub"),
                            ("email", "E-mail"),
                            ("generic", "Generic webhook"),
                            ("file", "Files and staff"),
                        ],
                        max_length=20,
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("sealed_credentials", models.TextField(blank=True)),
                (
                    "secret_env",
                    models.CharField(blank=True, help_text="Names the webhook's secret.", max_length=200),
                ),
                ("previous_secret_until", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sources",
                        to="programs.program",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("webhook", "Webhook"),
                            ("fetch", "Fetch"),
                            ("poll", "Poll"),
                            ("mail", "Mail"),
                            ("file", "File"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "event",
                    models.CharField(
                        blank=True, help_text="The event's name, or the file's format.", max_length=100
                    ),
                ),
                (
                    "history",
                    models.BooleanField(
                        default=False, help_text="It replies to nobody, and waits for live ones."
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                (
                    "sent_at",
                    models.DateTimeField(
                        blank=True, help_text="When our mail server received it.", null=True
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("ignored", "Ignored"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="Why it failed or was ignored.")),
                ("crashes", models.PositiveSmallIntegerField(default=0)),
                ("parsed_at", models.DateTimeField(blank=True, null=True)),
                ("body", models.BinaryField()),
                (
                    "program",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="programs.program",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="findings.report",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="connectors.source",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(blank=True, max_length=20)),
                ("severity", models.CharField(blank=True, max_length=10)),
                ("as_of", models.DateTimeField(blank=True, null=True)),
                (
                    "duplicate_of",
                    models.CharField(blank=True, help_text="The original's external id.", max_length=255),
                ),
                ("awaits_original", models.BooleanField(default=False)),
                (
                    "bounties",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Amount and time of each award by its id, and of the total by ''.",
                    ),
                ),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="standing",
                        to="findings.report",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("file", models.FileField(blank=True, max_length=255, upload_to="")),
                ("options", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("preview", "Not imported yet"),
                            ("importing", "Importing"),
                            ("done", "Imported"),
                        ],
                        default="preview",
                        max_length=10,
                    ),
                ),
                (
                    "tally",
                    models.JSONField(
                        default=dict, help_text="What has been read so far, and what came of it."
                    ),
                ),
                ("crashes", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="programs.program",
                    ),
                ),
                (
                    "uploader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform", models.CharField(max_length=100)),
                ("key", models.CharField(max_length=255)),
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
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliases",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("program", "platform", "key"), name="one_alias_per_key")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("program", "name"), name="one_source_per_name"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["source", "id"], name="delivery_by_source"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "waiting")),
                fields=["program", "history", "id"],
                name="delivery_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "failed")), fields=["program", "id"], name="delivery_failed"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("source", "digest"), name="one_delivery_per_digest"),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(
                condition=models.Q(("awaits_original", True)),
                fields=["duplicate_of"],
                name="standing_awaiting",
            ),
        ),
    ]
