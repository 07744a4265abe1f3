"""What a program promises to pay. Amounts are in minor units, as everywhere in this app."""

from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from triage.findings.states import Severity
from triage.programs.access import ProgramRows
from triage.programs.models import Asset, Program
from triage.programs.validation import validate_names

MAX_HOURS = 24 * 366


class Terms(models.Model):
    class Policy(models.TextChoices):
        FIRST = "first", "First: the original takes all"
        WINDOW = "window", "Window: equal shares for reports close to the original"
        SHERLOCK = "sherlock", "Sherlock: a round's pool, by points"
        CODE4RENA = "code4rena", "Code4rena: a round's pool, by slices and credits"

    program = models.OneToOneField(Program, models.PROTECT, related_name="terms")
    currency = models.CharField(max_length=3, help_text="What the program's stored amounts are in.")
    budget = models.PositiveBigIntegerField(null=True, blank=True, help_text="Empty for no limit.")
    budget_starts = models.DateField(null=True, blank=True)
    budget_began = models.DateField(
        null=True,
        blank=True,
        help_text="The start in force. It follows `budget_starts` once that day has come.",
    )
    budget_ends = models.DateField(null=True, blank=True)

    duplicate_policy = models.CharField(max_length=12, choices=Policy, default=Policy.FIRST)
    window_hours = models.PositiveIntegerField(default=24, validators=[MaxValueValidator(MAX_HOURS)])
    thanks = models.PositiveBigIntegerField(default=0)
    top_up = models.BooleanField(default=False)
    pay_known_issues = models.BooleanField(default=False)

    self_approval = models.BooleanField(default=False)
    require_clearance = models.BooleanField(default=False)
    platform_channels = models.JSONField(
        default=list, blank=True, validators=[validate_names], help_text="Platforms that pay for us."
    )
    minimum_payout = models.PositiveBigIntegerField(
        default=0, help_text="A person's approved awards wait until together they reach it."
    )
    paypal_item_limit = models.PositiveBigIntegerField(null=True, blank=True)
    decimal_comma = models.BooleanField(default=False, help_text="The PayPal account writes 100,50.")
    wise_columns = models.JSONField(default=list, blank=True, help_text="Empty for the usual header.")

    objects = ProgramRows["Terms"].as_manager()

    class Meta:
        verbose_name_plural = "terms"


class BountyTable(models.Model):
    """One version of the table. The first also covers all earlier dates."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="bounty_tables")
    effective_from = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ProgramRows["BountyTable"].as_manager()

    class Meta:
        ordering = [models.F("effective_from").asc(nulls_first=True)]
        constraints = [
            models.UniqueConstraint(fields=["program", "effective_from"], name="one_table_per_moment")
        ]


class Rate(models.Model):
    """A fixed bounty if `low` equals `high`, else a range. With no asset it is for all the others."""

    table = models.ForeignKey(BountyTable, models.CASCADE, related_name="rates")
    asset = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    severity = models.CharField(max_length=10, choices=Severity)
    low = models.PositiveBigIntegerField()
    high = models.PositiveBigIntegerField()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(low__lte=models.F("high")), name="range_runs_upwards")
        ]


class Campaign(models.Model):
    """A multiplier for reports submitted in a period."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="campaigns")
    name = models.CharField(max_length=200)
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    multiplier = models.DecimalField(max_digits=5, decimal_places=2)
    asset = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    severity = models.CharField(max_length=10, choices=Severity, blank=True)

    objects = ProgramRows["Campaign"].as_manager()

    class Meta:
        ordering = ["starts_at", "pk"]
        constraints = [models.UniqueConstraint(fields=["program", "name"], name="one_campaign_per_name")]
