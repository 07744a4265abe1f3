from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("payouts", "0002_append_only_ledger")]

    operations = [
        migrations.RemoveIndex(model_name="award", name="award_by_state"),
        migrations.AddIndex(
            model_name="award",
            index=models.Index(fields=["program", "state", "days_to_pay", "paid_on"], name="award_by_state"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["program", "day", "source", "target", "amount"], name="entry_by_day"),
        ),
    ]
