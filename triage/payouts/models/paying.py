"""Batches, and the attempts to pay an award."""

from django.db import models
from django.utils import timezone

from triage.findings.models.guard import GuardedRows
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


class Payment(models.Model):
    """One attempt to pay an award. Its amount and destination are those that it left with.

    Only `triage.payouts.payments` changes one that has left.
    """

    class Method(models.TextChoices):
        BATCH = "batch", "Batch"
        PLATFORM = "platform", "Platform"
        HAND = "hand", "By hand"

    class State(models.TextChoices):
        READY = "ready", "Not exported"
        SENT = "sent", "Sent"
        PENDING = "pending", "The provider holds it"
        UNKNOWN = "unknown", "Outcome unknown"
        PAID = "paid", "Paid"
        FAILED = "failed", "Failed"
        RETURNED = "returned", "Returned"
        DROPPED = "dropped", "Called off"
        SUSPECTED = "suspected", "Paid twice?"

    UNDER_WAY = (State.SENT, State.PENDING, State.UNKNOWN)
    IN_DOUBT = (State.PENDING, State.UNKNOWN, State.SUSPECTED)
    LIVE = (State.READY, *UNDER_WAY, State.PAID)

    award = models.ForeignKey(Award, models.PROTECT, related_name="payments")
    method = models.CharField(max_length=10, choices=Method, default=Method.BATCH)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, blank=True, related_name="items")
    state = models.CharField(max_length=10, choices=State, default=State.READY)
    amount = models.PositiveBigIntegerField()
    reference = models.CharField(
        max_length=50,
        blank=True,
        help_text="Its line of the file. It names the batch, so an old result cannot settle a retry.",
    )
    payment_reference = models.CharField(max_length=255, blank=True, help_text="The provider's transaction.")
    fee = models.PositiveBigIntegerField(default=0)
    fee_currency = models.CharField(max_length=3, blank=True, help_text="Empty for the program's.")

    payee = models.ForeignKey(Payee, models.PROTECT, null=True, blank=True, related_name="+")
    payee_version = models.PositiveIntegerField(null=True, blank=True)
    sealed_details = models.TextField(blank=True, help_text="A copy of the payee's.")
    platform = models.CharField(max_length=100, blank=True)
    platform_report = models.CharField(max_length=255, blank=True, help_text="The report's id there.")

    left_at = models.DateTimeField(null=True, blank=True)
    sent_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    reported = models.CharField(max_length=10, choices=State, blank=True, help_text="The last result's word.")
    note = models.TextField(blank=True, help_text="Why it is in this state.")
    repeats = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The payment whose line a result named again, in another transaction.",
    )
    meant_for = models.ForeignKey(
        Award,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The award that it left for, if that could not take it and it was given one of its own.",
    )

    program_path = "award__program"
    report_paths = ("award__report",)
    objects = GuardedRows["Payment"].as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(fields=["award"], condition=models.Q(state="suspected"), name="payment_suspected")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["award"],
                condition=models.Q(state__in=["ready", "sent", "pending", "unknown", "paid"]),
                name="one_live_payment_per_award",
            ),
        ]

    @property
    def destination(self) -> Payee:
        """The payee as it was, not to be saved."""
        return Payee(sealed_details=self.sealed_details)
