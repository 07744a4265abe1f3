from django.db import models

from triage.programs.models import Program


class Stack(models.Model):
    """The engine's proposal that the findings which point here are one bug. Derived, and safe to delete.

    Its id and lists may tell of an embargo, so it is read only through `triage.findings.stacks.selectors`.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    target = models.BigIntegerField(
        null=True,
        blank=True,
        help_text="The member that is decided or known, which the others seem to repeat.",
    )
    regression_of = models.BigIntegerField(
        null=True,
        blank=True,
        help_text="The finding that they seem to repeat, but that was fixed before them.",
    )
    fit = models.JSONField(default=dict, blank=True, help_text="By report, how typical it is, from 0 to 1.")
    nearby = models.JSONField(default=list, blank=True, help_text="Reports that may be this bug too.")
    similar = models.JSONField(
        default=list, blank=True, help_text="Other decided findings that it may repeat."
    )
