import django.core.validators
from django.db import migrations, models

import triage.programs.validation


class Migration(migrations.Migration):
    dependencies = [
        ("programs", "0002_stacks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="asset",
            name="patterns",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Further hosts and paths that mean it.",
                validators=[
                    django.core.validators.MaxLengthValidator(500, "Give at most %(limit_value)d."),
                    triage.programs.validation.validate_names,
                ],
            ),
        ),
        migrations.AlterField(
            model_name="asset",
            name="weight",
            field=models.FloatField(
                default=1.0,
                help_text="Multiplies the priority of its findings.",
                validators=[
                    triage.programs.validation.validate_above_zero,
                    django.core.validators.MaxValueValidator(100),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="program",
            name="currency",
            field=models.CharField(
                default="USD", max_length=3, validators=[triage.programs.validation.validate_currency]
            ),
        ),
        migrations.AlterField(
            model_name="program",
            name="link_threshold",
            field=models.FloatField(
                blank=True,
                help_text="Empty for the engine's default.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0.5),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="program",
            name="slug",
            field=models.SlugField(
                error_messages={
                    "invalid": "Use only letters, digits, - and _, starting with a letter or a digit."
                },
                unique=True,
                validators=[django.core.validators.RegexValidator("\\A[A-Za-z0-9]")],
            ),
        ),
        migrations.AlterField(
            model_name="program",
            name="timezone",
            field=models.CharField(
                default="UTC", max_length=64, validators=[triage.programs.validation.validate_time_zone]
            ),
        ),
    ]
