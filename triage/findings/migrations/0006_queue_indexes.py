from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0005_reclustering"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("merged_into", None)),
                fields=["program", "-priority", "id"],
                name="finding_by_priority",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                fields=["program", "merged_into", "state", "needs_attention", "held", "owner"],
                name="finding_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("title_is_manual", True)), fields=["id"], name="finding_retitled"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("held", True), ("needs_attention", True)),
                fields=["program", "held"],
                name="finding_held",
            ),
        ),
    ]
