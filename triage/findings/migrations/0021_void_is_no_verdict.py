from typing import Any

from django.db import migrations
from django.db.models import Q


def undate(apps: Any, _editor: Any) -> None:
    """A finding that closed because no report stands was not decided, and counts in no time to a decision."""
    unjudged = Q(state="withdrawn") | Q(state="spam", void=True, decided_by=None, decided_elsewhere=False)
    apps.get_model("findings", "Finding").objects.filter(unjudged).update(decided_at=None)


class Migration(migrations.Migration):
    dependencies = [("findings", "0020_void_findings")]
    operations = [migrations.RunPython(undate, migrations.RunPython.noop)]
