from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0011_predating_audits"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="verdict",
            field=models.CharField(
                blank=True, help_text="The one that this reply tells, if any.", max_length=40
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="severity",
            field=models.CharField(blank=True, help_text="The one that an acceptance tells.", max_length=10),
        ),
        migrations.AddField(
            model_name="message",
            name="wording",
            field=models.TextField(
                blank=True, help_text="What was typed in place of the verdict's template."
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="verdicts_waived",
            field=models.JSONField(blank=True, default=list, help_text="Those that it gets no reply for."),
        ),
    ]
