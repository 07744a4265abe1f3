from django.db import migrations, models
from django.db.migrations.state import StateApps

from triage.programs.sealing import seal, unseal

PERSONAL = ("name", "email", "iban", "country")


def seal_details(apps: StateApps, schema_editor: object) -> None:
    payees = apps.get_model("payouts", "Payee").objects
    for row in list(payees.values("pk", *PERSONAL)):
        if details := {name: row[name] for name in PERSONAL if row[name]}:
            # PostgreSQL leaves a dropped column's values in its rows, so they are blanked first.
            payees.filter(pk=row["pk"]).update(sealed_details=seal(details), **dict.fromkeys(PERSONAL, ""))


def unseal_details(apps: StateApps, schema_editor: object) -> None:
    payees = apps.get_model("payouts", "Payee").objects
    for pk, sealed in list(payees.exclude(sealed_details="").values_list("pk", "sealed_details")):
        payees.filter(pk=pk).update(**unseal(sealed))


class Migration(migrations.Migration):
    dependencies = [("payouts", "0004_late_payments")]

    operations = [
        migrations.AddField(model_name="payee", name="sealed_details", field=models.TextField(blank=True)),
        migrations.RunPython(seal_details, unseal_details),
        *(migrations.RemoveField(model_name="payee", name=name) for name in PERSONAL),
    ]
