from typing import Any

from django.db import migrations, models


def fill(apps: Any, _editor: Any) -> None:
    """Until now only a flag's sentence told these apart."""
    flags = apps.get_model("findings", "Flag").objects.filter(kind="platform")
    flags.filter(detail__contains="here, but").update(topic="state")
    flags.filter(topic="state", detail__contains="is graded").update(topic="severity")
    flags.filter(detail__contains="on the platform is not in the ledger.").update(topic="bounty")
    flags.filter(detail__endswith="A lead can retry it in the outbox.").update(kind="sending", topic="")


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0013_verdicts_told"),
    ]

    operations = [
        migrations.AddField(
            model_name="flag",
            name="topic",
            field=models.CharField(
                blank=True,
                choices=[("state", "State"), ("severity", "Severity"), ("bounty", "Bounty")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="flag",
            name="kind",
            field=models.CharField(
                choices=[
                    ("reply", "A reporter replied"),
                    ("appeal", "A reporter disputes the verdict"),
                    ("higher_severity", "A report claims a higher severity"),
                    ("edited", "A report's substance was edited"),
                    ("known_issue", "A known issue may be earlier, but was recorded later"),
                    ("set_aside", "A report could not be checked for duplicates"),
                    ("platform", "The platform disagrees"),
                    ("sending", "Sending failed"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
