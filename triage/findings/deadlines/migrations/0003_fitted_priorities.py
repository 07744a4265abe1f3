from itertools import islice
from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone

WITHOUT_PLACEHOLDER = (1.15, 0.8)
"""The former weights of proof, and of none. Any other but 1 was that of a template's placeholder."""


def reweigh(apps: Any, _editor: Any) -> None:
    """The sweep works out each priority again, starting with the findings that wait."""
    reports = apps.get_model("findings", "Report").objects
    reports.filter(evidence_weight__in=WITHOUT_PLACEHOLDER).update(evidence_weight=1)
    reports.exclude(evidence_weight=1).update(evidence_weight=0.4)

    wakeups = apps.get_model("deadlines", "Wakeup")
    live = apps.get_model("findings", "Finding").objects.filter(merged_into=None)
    for chosen in (Q(needs_attention=True), Q(needs_attention=False)):
        now = timezone.now()
        rows = iter(list(live.filter(chosen).order_by("pk").values_list("pk", "program")))
        while batch := list(islice(rows, 2000)):
            wakeups.objects.bulk_create(
                [wakeups(finding_id=pk, program_id=program_id, at=now) for pk, program_id in batch],
                update_conflicts=True,
                unique_fields=["finding"],
                update_fields=["at"],
            )


class Migration(migrations.Migration):
    dependencies = [("deadlines", "0002_unproven_claims")]

    operations = [migrations.RunPython(reweigh, migrations.RunPython.noop)]
