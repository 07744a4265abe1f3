from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0008_rewritten"),
        ("programs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["id", "severity", "asset", "cwe"], name="finding_for_spending"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("unconfirmed_count__gt", 0)),
                fields=["program", "needs_attention", "merged_into", "owner"],
                name="finding_with_links",
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["finding", "id"], name="report_members"),
        ),
    ]
