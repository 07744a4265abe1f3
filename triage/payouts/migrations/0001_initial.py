import django.db.models.deletion
import django.db.models.expressions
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
            name="Award",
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
                        choices=[("bounty", "Bounty"), ("bonus", "Bonus")], default="bounty", max_length=10
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("approved", "Approved"),
                            ("sent", "Sent"),
                            ("paid", "Paid"),
                            ("held", "Held"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                            ("returned", "Returned"),
                        ],
                        default="proposed",
                        max_length=10,
                    ),
                ),
                ("amount", models.PositiveBigIntegerField()),
                ("explanation", models.TextField(help_text="The arithmetic in words. It names nobody.")),
                (
                    "policy",
                    models.JSONField(
                        blank=True, help_text="The duplicate policy that it came from.", null=True
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        blank=True, help_text="The platform that pays it, if not we.", max_length=100
                    ),
                ),
                ("proposed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "approved_at",
                    models.DateTimeField(
                        blank=True, help_text="While set, the amount is committed.", null=True
                    ),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True, help_text="Why it is held, was cancelled, failed or came back."
                    ),
                ),
                ("held_by_hand", models.BooleanField(default=False)),
                (
                    "declined",
                    models.BooleanField(
                        default=False, help_text="A person cancelled it: do not propose it again."
                    ),
                ),
                ("paid_at", models.DateTimeField(blank=True, null=True)),
                ("paid_on", models.DateField(blank=True, help_text="In the program's time zone.", null=True)),
                (
                    "days_to_pay",
                    models.PositiveIntegerField(
                        blank=True, help_text="From its report's submission.", null=True
                    ),
                ),
                ("payment_reference", models.CharField(blank=True, max_length=255)),
                (
                    "recovered",
                    models.PositiveBigIntegerField(
                        default=0, help_text="What was paid back of an overpayment."
                    ),
                ),
                (
                    "paid_by_platform",
                    models.BooleanField(default=False, help_text="The platform itself said so."),
                ),
                ("imported", models.BooleanField(default=False)),
                (
                    "in_budget",
                    models.BooleanField(default=True, help_text="False if paid outside the budget's period."),
                ),
                (
                    "approved_by",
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
                        related_name="awards",
                        to="programs.program",
                    ),
                ),
                (
                    "proposed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="awards",
                        to="findings.report",
                    ),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="awards",
                        to="findings.reporter",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[
                            ("paypal", "PayPal"),
                            ("wise", "Wise, by e-mail"),
                            ("wise_iban", "Wise, by IBAN"),
                            ("plain", "Plain CSV"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("exports", models.PositiveIntegerField(default=0)),
                ("exported_at", models.DateTimeField(blank=True, null=True)),
                ("cancelled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "problems",
                    models.JSONField(blank=True, default=list, help_text="The last result's unusable lines."),
                ),
                (
                    "created_by",
                    models.ForeignKey(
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
                        related_name="batches",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
            },
        ),
        migrations.CreateModel(
            name="BountyTable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("effective_from", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bounty_tables",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "ordering": [models.OrderBy(models.F("effective_from"), nulls_first=True)],
            },
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("starts_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
                ("multiplier", models.DecimalField(decimal_places=2, max_digits=5)),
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
                (
                    "asset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.asset",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "ordering": ["starts_at", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Credit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("percent", models.PositiveSmallIntegerField(default=100)),
                (
                    "chosen",
                    models.BooleanField(default=False, help_text="It is the finding's best write-up."),
                ),
                (
                    "raised_from",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "None"),
                            ("low", "Low"),
                            ("medium", "Medium"),
                            ("high", "High"),
                            ("critical", "Critical"),
                        ],
                        help_text="The severity before it proved more impact.",
                        max_length=10,
                    ),
                ),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="credit",
                        to="findings.report",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Difference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due", models.PositiveBigIntegerField()),
                ("paid", models.PositiveBigIntegerField()),
                ("explanation", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Awaits a decision"),
                            ("pay", "The rest was proposed"),
                            ("keep", "Left as paid"),
                            ("recovered", "Paid back"),
                            ("lapsed", "Overtaken by a later change"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "award",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="differences",
                        to="payouts.award",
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
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveBigIntegerField()),
                ("action", models.CharField(help_text="That of the Event which caused it.", max_length=60)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("funding", "Funding"),
                            ("remaining", "Remaining"),
                            ("committed", "Committed"),
                            ("paid", "Paid"),
                            ("outside", "Paid outside the period"),
                            ("fees", "Fees"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "target",
                    models.CharField(
                        choices=[
                            ("funding", "Funding"),
                            ("remaining", "Remaining"),
                            ("committed", "Committed"),
                            ("paid", "Paid"),
                            ("outside", "Paid outside the period"),
                            ("fees", "Fees"),
                        ],
                        max_length=10,
                    ),
                ),
                ("amount", models.PositiveBigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("day", models.DateField(help_text="When the money moved, in the program's time zone.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("total", models.PositiveBigIntegerField()),
                ("committed", models.PositiveBigIntegerField()),
                ("paid", models.PositiveBigIntegerField()),
                (
                    "remaining",
                    models.BigIntegerField(
                        help_text="Below zero with no budget, or if a platform overspent it."
                    ),
                ),
                ("capped", models.BooleanField(default=False, help_text="It is an approval under a budget.")),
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
                    "award",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="payouts.award",
                    ),
                ),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="Payee",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("email", models.EmailField(blank=True, max_length=127)),
                ("iban", models.CharField(blank=True, max_length=34, verbose_name="IBAN")),
                ("country", models.CharField(blank=True, max_length=2)),
                ("is_company", models.BooleanField(default=False)),
                (
                    "tax_form",
                    models.CharField(
                        choices=[
                            ("missing", "Missing"),
                            ("requested", "Requested"),
                            ("received", "Received, not yet checked"),
                            ("cleared", "Cleared"),
                            ("exempt", "Not required"),
                        ],
                        default="missing",
                        max_length=10,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("held", models.BooleanField(default=False, help_text="A change awaits a second person.")),
                (
                    "changed_by",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Since the last release.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BatchItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "payee_version",
                    models.PositiveIntegerField(blank=True, help_text="As first exported.", null=True),
                ),
                ("amount", models.PositiveBigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("ready", "Ready"),
                            ("sent", "Sent"),
                            ("paid", "Paid"),
                            ("failed", "Failed"),
                            ("returned", "Returned"),
                            ("dropped", "Dropped"),
                        ],
                        default="ready",
                        max_length=10,
                    ),
                ),
                ("payment_reference", models.CharField(blank=True, max_length=255)),
                ("fee", models.PositiveBigIntegerField(default=0)),
                (
                    "award",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="payouts.award"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="payouts.batch"
                    ),
                ),
                (
                    "payee",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="payouts.payee",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="PayeeLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "payee",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="links", to="payouts.payee"
                    ),
                ),
                (
                    "reporter",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payee_link",
                        to="findings.reporter",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pricing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "severity",
                    models.CharField(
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
                ("amount", models.PositiveBigIntegerField()),
                ("reason", models.TextField()),
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pricing",
                        to="findings.finding",
                    ),
                ),
                (
                    "set_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "severity",
                    models.CharField(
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
                ("low", models.PositiveBigIntegerField()),
                ("high", models.PositiveBigIntegerField()),
                (
                    "asset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="programs.asset",
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rates",
                        to="payouts.bountytable",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "opens_at",
                    models.DateTimeField(blank=True, help_text="Empty for all earlier dates.", null=True),
                ),
                (
                    "closes_at",
                    models.DateTimeField(blank=True, help_text="Empty until a lead sets it.", null=True),
                ),
                ("pool", models.PositiveBigIntegerField()),
                (
                    "late_reports",
                    models.CharField(
                        choices=[
                            ("exclude", "Late reports earn nothing"),
                            ("next", "Late findings go to the next round"),
                            ("accept", "Late reports count until the round is settled"),
                            ("table", "Late findings are outside the round, and paid by the table"),
                        ],
                        default="exclude",
                        max_length=10,
                    ),
                ),
                ("appeal_hours", models.PositiveIntegerField(default=0, help_text="Counted from the close.")),
                ("settled_at", models.DateTimeField(blank=True, null=True)),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="programs.program",
                    ),
                ),
                (
                    "settled_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": [models.OrderBy(models.F("opens_at"), nulls_first=True)],
            },
        ),
        migrations.AddField(
            model_name="award",
            name="round",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="awards",
                to="payouts.round",
            ),
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("amount", models.PositiveBigIntegerField()),
                ("explanation", models.TextField()),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="shares",
                        to="findings.report",
                    ),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="shares",
                        to="findings.reporter",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="shares", to="payouts.round"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "currency",
                    models.CharField(help_text="What the program's stored amounts are in.", max_length=3),
                ),
                (
                    "budget",
                    models.PositiveBigIntegerField(blank=True, help_text="Empty for no limit.", null=True),
                ),
                ("budget_starts", models.DateField(blank=True, null=True)),
                ("budget_ends", models.DateField(blank=True, null=True)),
                (
                    "duplicate_policy",
                    models.CharField(
                        choices=[
                            ("first", "First: the original takes all"),
                            ("window", "Window: equal shares for reports close to the original"),
                            ("sherlock", "Sherlock: a round's pool, by points"),
                            ("code4rena", "Code4rena: a round's pool, by slices and credits"),
                        ],
                        default="first",
                        max_length=12,
                    ),
                ),
                ("window_hours", models.PositiveIntegerField(default=24)),
                ("thanks", models.PositiveBigIntegerField(default=0)),
                ("top_up", models.BooleanField(default=False)),
                ("pay_known_issues", models.BooleanField(default=False)),
                ("self_approval", models.BooleanField(default=False)),
                ("require_clearance", models.BooleanField(default=False)),
                (
                    "platform_channels",
                    models.JSONField(blank=True, default=list, help_text="Platforms that pay for us."),
                ),
                ("paypal_item_limit", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "decimal_comma",
                    models.BooleanField(default=False, help_text="The PayPal account writes 100,50."),
                ),
                (
                    "wise_columns",
                    models.JSONField(blank=True, default=list, help_text="Empty for the usual header."),
                ),
                (
                    "program",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="terms",
                        to="programs.program",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "terms",
            },
        ),
        migrations.AddConstraint(
            model_name="bountytable",
            constraint=models.UniqueConstraint(
                fields=("program", "effective_from"), name="one_table_per_moment"
            ),
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.UniqueConstraint(fields=("program", "name"), name="one_campaign_per_name"),
        ),
        migrations.AddConstraint(
            model_name="difference",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")), fields=("award",), name="one_open_difference"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("program", "number"), name="one_entry_per_number"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="entry_is_positive"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("source__in", ["funding", "remaining", "committed", "paid", "outside", "fees"]),
                    ("target__in", ["funding", "remaining", "committed", "paid", "outside", "fees"]),
                    models.Q(("source", models.F("target")), _negated=True),
                ),
                name="entry_joins_two_accounts",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "total",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                models.F("committed"), "+", models.F("paid")
                            ),
                            "+",
                            models.F("remaining"),
                        ),
                    )
                ),
                name="ledger_balances",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(("capped", False), ("remaining__gte", 0), _connector="OR"),
                name="approval_within_budget",
            ),
        ),
        migrations.AddConstraint(
            model_name="batchitem",
            constraint=models.UniqueConstraint(fields=("batch", "award"), name="one_item_per_award"),
        ),
        migrations.AddConstraint(
            model_name="batchitem",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["ready", "sent", "paid"])),
                fields=("award",),
                name="one_live_batch_per_award",
            ),
        ),
        migrations.AddConstraint(
            model_name="rate",
            constraint=models.CheckConstraint(
                condition=models.Q(("low__lte", models.F("high"))), name="range_runs_upwards"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("program", "name"), name="one_round_per_name"),
        ),
        migrations.AddIndex(
            model_name="award",
            index=models.Index(fields=["program", "state", "paid_on"], name="award_by_state"),
        ),
        migrations.AddConstraint(
            model_name="award",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0)), name="award_is_positive"
            ),
        ),
        migrations.AddConstraint(
            model_name="award",
            constraint=models.CheckConstraint(
                condition=models.Q(("recovered__lte", models.F("amount"))), name="recovered_within_award"
            ),
        ),
        migrations.AddConstraint(
            model_name="award",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("paid_at__isnull", False), ("state", "paid")),
                    models.Q(models.Q(("state", "paid"), _negated=True), ("paid_at", None)),
                    _connector="OR",
                ),
                name="paid_award_has_a_date",
            ),
        ),
        migrations.AddConstraint(
            model_name="award",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("approved_at", None), ("state__in", ["proposed", "cancelled"])),
                    models.Q(
                        ("approved_at__isnull", False),
                        ("state__in", ["approved", "sent", "paid", "failed", "returned"]),
                    ),
                    ("state", "held"),
                    models.Q(("paid_by_platform", True), ("state", "paid")),
                    _connector="OR",
                ),
                name="money_moves_only_if_approved",
            ),
        ),
        migrations.AddConstraint(
            model_name="share",
            constraint=models.UniqueConstraint(fields=("report", "reporter"), name="one_frozen_share"),
        ),
    ]
