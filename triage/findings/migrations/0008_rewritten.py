from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("findings", "0007_claims_index")]

    operations = [
        migrations.AddField(
            model_name="report",
            name="rewritten",
            field=models.BooleanField(default=False, help_text="While it awaits matching: its text is new."),
        ),
    ]
