from typing import Any

from django.db import migrations


def ask(apps: Any, _editor: Any) -> None:
    """The weights have been fitted, so the sweep is to work out every stored priority again."""
    reweighings = apps.get_model("deadlines", "Reweighing")
    programs = apps.get_model("programs", "Program").objects.values_list("pk", flat=True)
    reweighings.objects.bulk_create(reweighings(program_id=pk) for pk in programs)


class Migration(migrations.Migration):
    dependencies = [("deadlines", "0003_reweighing")]

    operations = [migrations.RunPython(ask, migrations.RunPython.noop)]
