from typing import Any

from django.db import migrations, models


def mark(apps: Any, schema_editor: Any) -> None:
    """Until now, only its name and its lack of dates told such a round from a lead's own."""
    apps.get_model("payouts", "Round").objects.filter(
        name="Main",
        opens_at=None,
        closes_at=None,
        program__terms__duplicate_policy__in=["sherlock", "code4rena"],
    ).update(stand_in=True)


class Migration(migrations.Migration):
    dependencies = [
        ("payouts", "0008_released_payees"),
    ]

    operations = [
        migrations.AddField(
            model_name="round",
            name="stand_in",
            field=models.BooleanField(
                default=False,
                help_text="Made from the budget for a policy that needs a pool, and not edited since.",
            ),
        ),
        migrations.RunPython(mark, migrations.RunPython.noop),
    ]
