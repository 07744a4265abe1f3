import hashlib
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from triage.evidence import signals
from triage.findings.models import Report
from triage.findings.models.guard import GuardedRows
from triage.findings.models.report import ReportPart
from triage.programs.access import ProgramRows
from triage.programs.models import Asset, Program


class SourceTree(models.Model):
    """An asset's source: a folder or a git clone on the workers' disk."""

    asset = models.OneToOneField(Asset, models.PROTECT, related_name="source_tree")
    path = models.TextField()
    ref = models.CharField(max_length=200, blank=True, help_text="A branch or tag. Empty for HEAD.")
    refresh_at = models.DateTimeField(default=timezone.now)

    revision = models.CharField(max_length=80, blank=True, help_text="Empty until its files are indexed.")
    files = models.PositiveIntegerField(default=0)
    commits = models.PositiveIntegerField(default=0)
    commits_left = models.PositiveIntegerField(default=0, help_text="Those that are still to be indexed.")
    has_history = models.BooleanField(default=False)
    indexed_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    program_path = "asset__program"
    objects = ProgramRows["SourceTree"].as_manager()

    @property
    def index_file(self) -> Path:
        origin = hashlib.sha256(f"{self.path}\0{self.ref}".encode()).hexdigest()[:16]
        return Path(settings.BOUNTY_HOME) / "trees" / f"{self.pk}-{origin}.sqlite3"


class ExcludedClass(models.Model):
    """A kind of flaw that the program's policy leaves out: a phrase, or an id such as CWE-1021."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="excluded_classes")
    name = models.CharField(max_length=200)

    objects = ProgramRows["ExcludedClass"].as_manager()

    class Meta:
        ordering = ["pk"]


class Check(ReportPart):
    """What was found when a report's citations were last looked up."""

    report = models.OneToOneField(Report, models.PROTECT, primary_key=True, related_name="evidence")
    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    ticket = models.UUIDField(null=True, blank=True, help_text="The change that asks for a fresh check.")
    checked_at = models.DateTimeField(null=True, blank=True)
    sources = models.JSONField(default=list, blank=True, help_text="The trees and revisions that were read.")
    citations = models.JSONField(default=list, blank=True)
    failed = models.BooleanField(default=False)

    objects = GuardedRows["Check"].as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["program", "report"], condition=models.Q(ticket__isnull=False), name="check_waiting"
            )
        ]

    @property
    def waiting(self) -> bool:
        return self.ticket is not None


class Signal(ReportPart):
    Kind = signals.Kind

    report = models.ForeignKey(Report, models.PROTECT, related_name="signals")
    kind = models.CharField(max_length=20, choices=Kind)
    reason = models.TextField()
    subject = models.TextField(blank=True, help_text="What in the report raised it.")

    objects = GuardedRows["Signal"].as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["report", "kind"], name="one_signal_per_kind")]
