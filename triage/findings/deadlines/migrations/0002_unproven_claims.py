import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deadlines", "0001_initial"),
        ("findings", "0020_void_findings"),
        ("programs", "0003_validators"),
    ]

    operations = [
        migrations.AlterField(
            model_name="clock",
            name="urgent",
            field=models.BooleanField(
                default=False, help_text="It counts clock hours, for a possible critical."
            ),
        ),
        migrations.CreateModel(
            name="UnprovenClaim",
            fields=[
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="unproven",
                        serialize=False,
                        to="findings.report",
                    ),
                ),
                (
                    "flood",
                    models.PositiveSmallIntegerField(
                        help_text="The size of flood by which it is weighed; 0 if it came while the program was quiet."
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
            ],
            options={
                "indexes": [models.Index(fields=["program", "flood"], name="claim_by_flood")],
            },
        ),
    ]
