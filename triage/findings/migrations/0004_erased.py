from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0003_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="reporter",
            name="erased_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
    ]
