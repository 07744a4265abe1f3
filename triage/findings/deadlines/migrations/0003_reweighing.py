import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deadlines", "0002_unproven_claims"),
        ("programs", "0003_validators"),
    ]

    operations = [
        migrations.CreateModel(
            name="Reweighing",
            fields=[
                (
                    "program",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="programs.program",
                    ),
                ),
                (
                    "reached",
                    models.BigIntegerField(
                        default=0, help_text="The id of the last finding that it has reached."
                    ),
                ),
            ],
        ),
    ]
