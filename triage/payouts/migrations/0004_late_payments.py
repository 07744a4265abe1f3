import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("payouts", "0003_dashboard_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="batchitem",
            name="paid_as",
            field=models.OneToOneField(
                blank=True,
                help_text="Records the money, if this attempt was paid after its award had moved on.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="payouts.award",
            ),
        ),
    ]
