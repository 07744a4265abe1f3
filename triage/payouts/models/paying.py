"""Batches, and the attempts to pay an award."""

from django.db import models
from django.utils import timezone

from triage.payouts.models.award import Award
from triage.payouts.models.payees import Payee
from triage.programs.access import ProgramRows
from triage.programs.models import Program, User


class Batch(models.Model):
    """Awards to be paid with one file. They count as sent from its first export."""

    class Provider(models.TextChoices):
        PAYPAL = "paypal", "PayPal"
        WISE = "wise", "Wise, by e-mail"
        WISE_IBAN = "wise_iban", "Wise, by IBAN"
        PLAIN = "plain", "Plain CSV"

    program = models.ForeignKey(Program, models.PROTECT, related_name="batches")
    provider = models.CharField(max_length=10, choices=Provider)
    created_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    exports = models.PositiveIntegerField(default=0)
    exported_at = models.DateTimeField(null=True, blank=True)
    cancelled_at = models.DateTimeField(null=True, blank=True)
    problems = models.JSONField(default=list, blank=True, help_text="The last result's unusable lines.")

    objects = ProgramRows["Batch"].as_manager()

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        return f"B-{self.pk}"


class BatchItem(models.Model):
    """One attempt to pay an award."""

    class State(models.TextChoices):
        READY = "ready"
        SENT = "sent"
        PAID = "paid"
        FAILED = "failed"
        RETURNED = "returned"
        DROPPED = "dropped"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="items")
    award = models.ForeignKey(Award, models.PROTECT, related_name="items")
    payee = models.ForeignKey(Payee, models.PROTECT, null=True, blank=True, related_name="+")
    payee_version = models.PositiveIntegerField(null=True, blank=True, help_text="As first exported.")
    amount = models.PositiveBigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.READY)
    payment_reference = models.CharField(max_length=255, blank=True)
    fee = models.PositiveBigIntegerField(default=0)
    paid_as = models.OneToOneField(
        Award,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Records the money, if this attempt was paid after its award had moved on.",
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["batch", "award"], name="one_item_per_award"),
            models.UniqueConstraint(
                fields=["award"],
                condition=models.Q(state__in=["ready", "sent", "paid"]),
                name="one_live_batch_per_award",
            ),
        ]

    @property
    def reference(self) -> str:
        """What the provider echoes back. It names the batch, so an old result cannot settle a retry."""
        return f"B{self.batch_id}-A{self.award_id}"
