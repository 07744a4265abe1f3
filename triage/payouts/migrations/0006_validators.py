import django.core.validators
from django.db import migrations, models

import triage.programs.validation


class Migration(migrations.Migration):
    dependencies = [
        ("payouts", "0005_sealed_payees"),
    ]

    operations = [
        migrations.AlterField(
            model_name="round",
            name="appeal_hours",
            field=models.PositiveIntegerField(
                default=0,
                help_text="Counted from the close.",
                validators=[django.core.validators.MaxValueValidator(8784)],
            ),
        ),
        migrations.AlterField(
            model_name="terms",
            name="platform_channels",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Platforms that pay for us.",
                validators=[triage.programs.validation.validate_names],
            ),
        ),
        migrations.AlterField(
            model_name="terms",
            name="window_hours",
            field=models.PositiveIntegerField(
                default=24, validators=[django.core.validators.MaxValueValidator(8784)]
            ),
        ),
    ]
