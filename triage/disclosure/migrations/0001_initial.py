import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cve",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                (
                    "identifier",
                    models.CharField(
                        blank=True,
                        help_text="Empty while it is only requested.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\ACVE-[0-9]{4}-[0-9]{4,19}\\Z", "A CVE id looks like CVE-2026-12345."
                            )
                        ],
                        verbose_name="CVE id",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("requested", "Requested"),
                            ("reserved", "Reserved"),
                            ("published", "Published"),
                        ],
                        default="requested",
                        max_length=10,
                    ),
                ),
                ("authority", models.CharField(blank=True, help_text="Who assigns it.", max_length=200)),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
            ],
            options={
                "verbose_name": "CVE id",
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Impact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                ("description", models.CharField(max_length=300)),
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
                (
                    "shown",
                    models.CharField(
                        choices=[
                            ("production", "On production"),
                            ("replica", "On a replica"),
                            ("theory", "In theory"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "customer_data",
                    models.CharField(
                        choices=[("yes", "Reached"), ("no", "Not reached"), ("not_assessed", "Not assessed")],
                        default="not_assessed",
                        max_length=12,
                    ),
                ),
                ("confirmed", models.BooleanField(default=False)),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
                (
                    "report",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="impacts",
                        to="findings.report",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Vendor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                ("name", models.CharField(max_length=200)),
                ("contact", models.CharField(blank=True, max_length=300)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("to_notify", "To notify"),
                            ("notified", "Notified"),
                            ("acknowledged", "Acknowledged"),
                            ("fixed", "Fixed"),
                            ("not_affected", "Not affected"),
                        ],
                        default="to_notify",
                        max_length=12,
                    ),
                ),
                ("notified_on", models.DateField(blank=True, null=True)),
                ("follow_up_on", models.DateField(blank=True, null=True)),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="View",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("via", models.CharField(help_text="The page or endpoint.", max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="views",
                        to="findings.finding",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Advisory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                ("summary", models.CharField(max_length=200)),
                ("details", models.TextField(blank=True, help_text="Markdown.", max_length=50000)),
                (
                    "product",
                    models.CharField(blank=True, help_text="The package or service.", max_length=255),
                ),
                (
                    "ecosystem",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("crates.io", "crates.io"),
                            ("Go", "Go"),
                            ("Hackage", "Hackage"),
                            ("Hex", "Hex"),
                            ("Linux", "Linux"),
                            ("Maven", "Maven"),
                            ("npm", "npm"),
                            ("NuGet", "NuGet"),
                            ("Packagist", "Packagist"),
                            ("Pub", "Pub"),
                            ("PyPI", "PyPI"),
                            ("RubyGems", "RubyGems"),
                            ("SwiftURL", "SwiftURL"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "introduced",
                    models.CharField(blank=True, max_length=100, verbose_name="first affected version"),
                ),
                ("fixed", models.CharField(blank=True, max_length=100, verbose_name="first fixed version")),
                (
                    "references",
                    models.TextField(blank=True, help_text="Public addresses, one a line.", max_length=10000),
                ),
                ("modified_at", models.DateTimeField(auto_now=True)),
                ("disclosed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("finding",), name="one_advisory_per_finding")
                ],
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
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                ("name", models.CharField(help_text="The name that they asked for.", max_length=200)),
                ("agreed_on", models.DateField()),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="credits",
                        to="findings.reporter",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("finding", "reporter"), name="one_credit_per_person")
                ],
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "merges",
                    models.JSONField(blank=True, default=list, help_text="The merges that carried it here."),
                ),
                ("fix_owner", models.CharField(blank=True, help_text="A person or a team.", max_length=200)),
                (
                    "fix_url",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[
                            django.core.validators.URLValidator(
                                message="Enter an address that starts with https://.",
                                schemes=["http", "https"],
                            )
                        ],
                        verbose_name="fix link",
                    ),
                ),
                ("fix_due_on", models.DateField(blank=True, null=True, verbose_name="fix due")),
                ("fixed_on", models.DateField(blank=True, null=True)),
                (
                    "retest",
                    models.CharField(
                        choices=[
                            ("pending", "Not retested"),
                            ("passed", "Retest passed"),
                            ("failed", "Retest failed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "disclose_on",
                    models.DateField(
                        blank=True,
                        help_text="It brings reminders, and publishes nothing.",
                        null=True,
                        verbose_name="planned disclosure",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="findings.finding"),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "constraints": [models.UniqueConstraint(fields=("finding",), name="one_plan_per_finding")],
            },
        ),
    ]
