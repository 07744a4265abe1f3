import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("payouts", "0011_entries_by_award"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(model_name="batchitem", name="one_item_per_award"),
        migrations.RemoveConstraint(model_name="batchitem", name="one_live_batch_per_award"),
        migrations.RenameModel(old_name="BatchItem", new_name="Payment"),
        migrations.RenameField(model_name="payment", old_name="paid_as", new_name="meant_for"),
        migrations.AddField(
            model_name="award",
            name="held_for_platform",
            field=models.BooleanField(
                default=False,
                help_text="It has been held once for a platform's bounty that is not in the ledger.",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="fee_currency",
            field=models.CharField(blank=True, help_text="Empty for the program's.", max_length=3),
        ),
        migrations.AddField(
            model_name="payment",
            name="left_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="payment",
            name="method",
            field=models.CharField(
                choices=[("batch", "Batch"), ("platform", "Platform"), ("hand", "By hand")],
                default="batch",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="note",
            field=models.TextField(blank=True, help_text="Why it is in this state."),
        ),
        migrations.AddField(
            model_name="payment",
            name="platform",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="payment",
            name="platform_report",
            field=models.CharField(blank=True, help_text="The report's id there.", max_length=255),
        ),
        migrations.AddField(
            model_name="payment",
            name="reference",
            field=models.CharField(
                blank=True,
                help_text="Its line of the file. It names the batch, so an old result cannot settle a retry.",
                max_length=50,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="repeats",
            field=models.ForeignKey(
                blank=True,
                help_text="The payment whose line a result named again, in another transaction.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="payouts.payment",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="reported",
            field=models.CharField(
                blank=True,
                choices=[
                    ("ready", "Not exported"),
                    ("sent", "Sent"),
                    ("pending", "The provider holds it"),
                    ("unknown", "Outcome unknown"),
                    ("paid", "Paid"),
                    ("failed", "Failed"),
                    ("returned", "Returned"),
                    ("dropped", "Called off"),
                    ("suspected", "Paid twice?"),
                ],
                help_text="The last result's word.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="sealed_details",
            field=models.TextField(blank=True, help_text="A copy of the payee's."),
        ),
        migrations.AddField(
            model_name="payment",
            name="sent_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="award",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="payments", to="payouts.award"
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="batch",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="items",
                to="payouts.batch",
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="meant_for",
            field=models.ForeignKey(
                blank=True,
                help_text="The award that it left for, if that could not take it and it was given one of its own.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="payouts.award",
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="payee_version",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="payment",
            name="payment_reference",
            field=models.CharField(blank=True, help_text="The provider's transaction.", max_length=255),
        ),
        migrations.AlterField(
            model_name="payment",
            name="state",
            field=models.CharField(
                choices=[
                    ("ready", "Not exported"),
                    ("sent", "Sent"),
                    ("pending", "The provider holds it"),
                    ("unknown", "Outcome unknown"),
                    ("paid", "Paid"),
                    ("failed", "Failed"),
                    ("returned", "Returned"),
                    ("dropped", "Called off"),
                    ("suspected", "Paid twice?"),
                ],
                default="ready",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("state", "suspected")), fields=["award"], name="payment_suspected"
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["ready", "sent", "pending", "unknown", "paid"])),
                fields=("award",),
                name="one_live_payment_per_award",
            ),
        ),
    ]
