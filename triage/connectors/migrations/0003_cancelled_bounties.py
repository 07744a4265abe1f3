from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0002_kinds_from_folders"),
    ]

    operations = [
        migrations.AddField(
            model_name="standing",
            name="cancelled",
            field=models.JSONField(blank=True, default=list, help_text="The ids of awards taken back there."),
        ),
    ]
