from typing import Any

from django.db import migrations

from triage.findings.reasons.stock import STOCK, key_of


def fill(apps: Any, _editor: Any) -> None:
    reasons = apps.get_model("findings", "RejectionReason")
    for program in apps.get_model("programs", "Program").objects.filter(rejection_reasons=None):
        reasons.objects.bulk_create(
            reasons(program=program, key=key_of(values["name"]), **values) for values in STOCK
        )


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0016_rejection_reasons"),
    ]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
