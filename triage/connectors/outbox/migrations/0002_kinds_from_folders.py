from django.db import migrations, models

import triage.connectors.outbox.models


class Migration(migrations.Migration):
    dependencies = [
        ("outbox", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="channel",
            name="kind",
            field=models.CharField(choices=triage.connectors.outbox.models.channel_kinds, max_length=10),
        ),
    ]
