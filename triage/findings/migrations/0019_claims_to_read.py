from itertools import islice
from typing import Any

from django.db import migrations


def fill(apps: Any, _editor: Any) -> None:
    """Version 0 is older than any engine's, so the workers read these texts and the upgrade need not."""
    claims = apps.get_model("findings", "Claim")
    reports = apps.get_model("findings", "Report").objects.filter(claim=None)
    rows = iter(list(reports.values_list("pk", "program")))
    while batch := list(islice(rows, 2000)):
        claims.objects.bulk_create(
            claims(report_id=pk, program_id=program_id, version=0, data=b"") for pk, program_id in batch
        )


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0018_claims"),
    ]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
