from django.db import migrations

from triage.programs.append_only import append_only


class Migration(migrations.Migration):
    dependencies = [("findings", "0001_initial")]

    operations = [append_only("findings_event")]
