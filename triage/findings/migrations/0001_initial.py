import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("holder", models.CharField(blank=True, max_length=64)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("title_is_manual", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=1, help_text="Rises with each change that a person makes."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("needs_info", "Needs information"),
                            ("accepted", "Accepted"),
                            ("fix_in_progress", "Fix in progress"),
                            ("retest", "Retest"),
                            ("resolved", "Resolved"),
                            ("informative", "Informative"),
                            ("not_applicable", "Not applicable"),
                            ("out_of_scope", "Out of scope"),
                            ("spam", "Spam"),
                        ],
                        default="new",
                        max_length=20,
                    ),
                ),
                ("state_reason", models.TextField(blank=True)),
                (
                    "decided_elsewhere",
                    models.BooleanField(default=False, help_text="Its verdict is imported history."),
                ),
                (
                    "decided_at",
                    models.DateTimeField(
                        blank=True, help_text="When it was accepted or rejected.", null=True
                    ),
                ),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "severity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "None"),
                            ("low", "Low"),
                            ("medium", "Medium"),
                            ("high", "High"),
                            ("critical", "Critical"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cvss_vector", models.CharField(blank=True, max_length=255)),
                ("cvss_score", models.FloatField(blank=True, null=True)),
                ("cwe", models.PositiveIntegerField(blank=True, null=True)),
                ("owner_reason", models.TextField(blank=True)),
                ("owner_is_manual", models.BooleanField(default=False)),
                (
                    "original_reason",
                    models.TextField(blank=True, help_text="Set when a lead chose the original."),
                ),
                ("embargoed", models.BooleanField(default=False)),
                (
                    "submitted_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When its original was submitted."
                    ),
                ),
                (
                    "claimed_severity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "None"),
                            ("low", "Low"),
                            ("medium", "Medium"),
                            ("high", "High"),
                            ("critical", "Critical"),
                        ],
                        max_length=10,
                    ),
                ),
                ("report_count", models.PositiveIntegerField(default=0)),
                ("reporter_count", models.PositiveIntegerField(default=0)),
                ("unconfirmed_count", models.PositiveIntegerField(default=0)),
                ("flag_count", models.PositiveIntegerField(default=0)),
                (
                    "needs_attention",
                    models.BooleanField(default=True, help_text="It is in its owner's queue."),
                ),
                (
                    "held",
                    models.BooleanField(
                        default=False, help_text="All its reporters are throttled or blocked."
                    ),
                ),
                ("priority", models.FloatField(default=0)),
                ("priority_reasons", models.JSONField(blank=True, default=list)),
                (
                    "due_at",
                    models.DateTimeField(blank=True, help_text="Its nearest running deadline.", null=True),
                ),
                (
                    "asset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="programs.asset",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "embargo_members",
                    models.ManyToManyField(blank=True, related_name="+", to=settings.AUTH_USER_MODEL),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="findings.finding",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="owned_findings",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="programs.program",
                    ),
                ),
                (
                    "regression_of",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="regressions",
                        to="findings.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Merge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "before",
                    models.JSONField(help_text="The moved reports, and whatever the merge overwrote."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="merges_out",
                        to="findings.finding",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="merges_in",
                        to="findings.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "platform",
                    models.CharField(help_text="The platform, or the name of a file source.", max_length=100),
                ),
                ("external_id", models.CharField(max_length=255)),
                (
                    "source_name",
                    models.CharField(help_text="The source that brought it first.", max_length=100),
                ),
                ("url", models.TextField(blank=True)),
                ("known_issue", models.BooleanField(default=False)),
                ("title", models.TextField()),
                ("body", models.TextField(blank=True)),
                (
                    "body_carried",
                    models.BooleanField(
                        default=True, help_text="False while only a text-less export has it."
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                (
                    "claimed_severity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "None"),
                            ("low", "Low"),
                            ("medium", "Medium"),
                            ("high", "High"),
                            ("critical", "Critical"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cvss_vector", models.CharField(blank=True, max_length=255)),
                ("weakness", models.CharField(blank=True, max_length=255)),
                ("cwe", models.PositiveIntegerField(blank=True, null=True)),
                ("claimed_asset", models.CharField(blank=True, max_length=255)),
                (
                    "evidence_weight",
                    models.FloatField(default=1.0, help_text="What its signals multiply priority by."),
                ),
                ("submitted_at", models.DateTimeField()),
                (
                    "dated",
                    models.BooleanField(
                        default=True, help_text="False if the source gave no date, so we used ours."
                    ),
                ),
                (
                    "substance_at",
                    models.DateTimeField(
                        blank=True, help_text="When an edit changed its substance.", null=True
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("source_updated_at", models.DateTimeField(blank=True, null=True)),
                (
                    "disposition",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("needs_info", "Needs information"),
                            ("appealed", "Appealed"),
                            ("spam", "Spam"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=12,
                    ),
                ),
                ("first_response_at", models.DateTimeField(blank=True, null=True)),
                ("reply_owed_since", models.DateTimeField(blank=True, null=True)),
                (
                    "verdict_told",
                    models.CharField(blank=True, help_text="The last verdict it was given.", max_length=40),
                ),
                (
                    "link",
                    models.CharField(
                        blank=True,
                        choices=[("automatic", "Automatic"), ("confirmed", "Confirmed")],
                        max_length=10,
                    ),
                ),
                ("linked_at", models.DateTimeField(blank=True, null=True)),
                ("awaits_matching", models.BooleanField(default=True)),
                ("match_attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "asset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="programs.asset",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="findings.finding",
                    ),
                ),
                (
                    "linked_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="programs.program",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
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
                            ("reply", "A reporter replied"),
                            ("appeal", "A reporter disputes the verdict"),
                            ("higher_severity", "A report claims a higher severity"),
                            ("edited", "A report's substance was edited"),
                            ("known_issue", "A known issue is dated earlier, but was recorded later"),
                            ("set_aside", "A report could not be checked for duplicates"),
                            ("platform", "The platform disagrees"),
                        ],
                        max_length=20,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cleared_at", models.DateTimeField(blank=True, null=True)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="flags",
                        to="findings.finding",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="flags",
                        to="findings.report",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="original",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="findings.report",
            ),
        ),
        migrations.CreateModel(
            name="Reporter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform", models.CharField(max_length=100)),
                ("handle", models.CharField(max_length=255)),
                ("email", models.CharField(blank=True, max_length=255)),
                (
                    "standing",
                    models.CharField(
                        choices=[("normal", "Normal"), ("throttled", "Throttled"), ("blocked", "Blocked")],
                        default="normal",
                        max_length=10,
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reporters",
                        to="programs.program",
                    ),
                ),
                (
                    "same_as",
                    models.ForeignKey(
                        blank=True,
                        help_text="The person's main identity, if a lead linked them. Never a chain.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="identities",
                        to="findings.reporter",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="report",
            name="reporter",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reports",
                to="findings.reporter",
            ),
        ),
        migrations.CreateModel(
            name="Collaborator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("weight", models.PositiveIntegerField(default=1)),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="collaborators",
                        to="findings.report",
                    ),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="collaborations",
                        to="findings.reporter",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("body", models.TextField(blank=True)),
                ("replaced_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tags",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="tags",
            field=models.ManyToManyField(blank=True, related_name="findings", to="findings.tag"),
        ),
        migrations.CreateModel(
            name="ReplyTemplate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=30)),
                ("text", models.TextField()),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reply_templates",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("program", "key"), name="one_template_per_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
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
                            ("note", "Internal note"),
                            ("reply", "Reply to the reporter"),
                            ("inbound", "From the reporter"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "author_name",
                    models.CharField(
                        blank=True, help_text="For an author who is not a user.", max_length=255
                    ),
                ),
                ("body", models.TextField()),
                (
                    "automatic",
                    models.BooleanField(default=False, help_text="No person sent it, so it stops no clock."),
                ),
                ("external_id", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "send_after",
                    models.DateTimeField(
                        blank=True, help_text="Until then a reply can be taken back.", null=True
                    ),
                ),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("cancelled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "author",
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
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="findings.finding",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("finding", None), ("report__isnull", False)),
                            models.Q(("finding__isnull", False), ("kind", "note"), ("report", None)),
                            _connector="OR",
                        ),
                        name="message_has_one_subject",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("kind", "reply"), ("send_after", None), _connector="OR"),
                        name="only_replies_are_sent",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("report", "external_id"),
                        name="one_message_per_id",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("probability", models.FloatField()),
                ("evidence", models.JSONField(blank=True, default=dict)),
                (
                    "linked",
                    models.BooleanField(
                        default=False, help_text="It was sure enough to be linked automatically."
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("confirmed", "Confirmed"), ("rejected", "Rejected")],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "other",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="matched_by",
                        to="findings.report",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="matches",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["-probability", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("report", "other"), name="one_match_per_pair")
                ],
            },
        ),
        migrations.CreateModel(
            name="IndexEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("features", models.BinaryField()),
                ("features_version", models.CharField(max_length=200)),
                (
                    "written_at_version",
                    models.BigIntegerField(help_text="The program's index version at its last new text."),
                ),
                (
                    "changed_at_version",
                    models.BigIntegerField(help_text="The same, at its last new text or group."),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="index_entry",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["program", "changed_at_version"], name="index_changes")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "change",
                    models.UUIDField(db_index=True, help_text="Shared by the events of one transaction."),
                ),
                ("action", models.CharField(max_length=60)),
                ("reason", models.TextField(blank=True)),
                (
                    "data",
                    models.JSONField(
                        blank=True, default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="programs.program",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="findings.finding",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [models.Index(fields=["program", "action"], name="event_by_action")],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="As the reporter gave it; never used as a path.", max_length=255
                    ),
                ),
                (
                    "content_type",
                    models.CharField(blank=True, help_text="A claim; never served as such.", max_length=255),
                ),
                ("size", models.BigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("file", models.FileField(max_length=255, upload_to="")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attachments",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("report", "name", "sha256"), name="one_copy_per_file")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="reporter",
            constraint=models.UniqueConstraint(
                fields=("program", "platform", "handle"), name="one_reporter_per_handle"
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(
                condition=models.Q(("awaits_matching", True)), fields=["program", "id"], name="report_waiting"
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["program", "submitted_at"], name="report_by_date"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(
                fields=("program", "platform", "external_id"), name="one_report_per_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("finding", None), ("link", "")),
                    models.Q(("finding__isnull", False), models.Q(("link", ""), _negated=True)),
                    _connector="OR",
                ),
                name="linked_report_has_a_finding",
            ),
        ),
        migrations.AddConstraint(
            model_name="collaborator",
            constraint=models.UniqueConstraint(fields=("report", "reporter"), name="one_share_per_reporter"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("report", "number"), name="one_revision_per_number"),
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("program", "name"), name="one_tag_per_name"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["program", "needs_attention", "-priority"], name="finding_queue"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["program", "state"], name="finding_state"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("embargoed", True)), fields=["program"], name="finding_embargoed"
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("severity", ""),
                    ("state__in", ["accepted", "fix_in_progress", "resolved", "retest"]),
                    _negated=True,
                ),
                name="valid_finding_has_severity",
            ),
        ),
    ]
