import django.db.models.deletion
from django.db import migrations, models


def subject(model: str) -> models.OneToOneField:
    return models.OneToOneField(
        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="search_entry", to=model
    )


class Migration(migrations.Migration):
    dependencies = [("findings", "0015_count_stacks_from_an_index"), ("search", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("report", subject("findings.report")),
                ("message", subject("findings.message")),
                (
                    "waiting",
                    models.BooleanField(
                        default=False, help_text="It has yet to be indexed in today's format."
                    ),
                ),
                (
                    "wording",
                    models.CharField(
                        blank=True, help_text="A digest that a reply's copies share.", max_length=16
                    ),
                ),
                (
                    "words",
                    models.TextField(
                        blank=True, help_text="The title's on the first line, then all the others."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("waiting", True)), fields=["id"], name="search_waiting"),
                    models.Index(fields=["wording"], name="search_wording"),
                ],
            },
        ),
    ]
