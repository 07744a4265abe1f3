from django.db import migrations

from triage.programs.append_only import append_only


class Migration(migrations.Migration):
    dependencies = [("disclosure", "0001_initial")]

    operations = [append_only("disclosure_view")]
