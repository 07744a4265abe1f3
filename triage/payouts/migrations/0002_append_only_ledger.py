from django.db import migrations

from triage.programs.append_only import append_only


class Migration(migrations.Migration):
    dependencies = [("payouts", "0001_initial")]

    operations = [append_only("payouts_entry"), append_only("payouts_share")]
