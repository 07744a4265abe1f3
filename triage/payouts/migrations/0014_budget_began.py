from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations, models
from django.db.migrations.state import StateApps


def begin(apps: StateApps, schema_editor: Any) -> None:
    for terms in apps.get_model("payouts", "Terms").objects.exclude(budget_starts=None):
        if terms.budget_starts <= datetime.now(ZoneInfo(terms.program.timezone)).date():
            terms.budget_began = terms.budget_starts
            terms.save(update_fields=["budget_began"])


class Migration(migrations.Migration):
    dependencies = [("payouts", "0013_stored_payments")]

    operations = [
        migrations.AddField(
            model_name="terms",
            name="budget_began",
            field=models.DateField(
                blank=True,
                help_text="The start in force. It follows `budget_starts` once that day has come.",
                null=True,
            ),
        ),
        migrations.RunPython(begin, migrations.RunPython.noop),
    ]
