from django.db import migrations, models

import triage.connectors.models


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="source",
            name="kind",
            field=models.CharField(choices=triage.connectors.models.source_kinds, max_length=20),
        ),
    ]
