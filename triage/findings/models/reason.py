from typing import Self

from django.db import models

from triage.findings.states import REJECTED, State
from triage.programs.access import ProgramRows
from triage.programs.models import Program


class RejectionReasons(ProgramRows["RejectionReason"]):
    def offered(self) -> Self:
        return self.filter(retired=False)

    def exclusions(self) -> Self:
        """Those that the program's policy has today, in its order."""
        return self.offered().exclude(exclusion="").order_by("place", "pk")


class RejectionReason(models.Model):
    """A named reason for rejecting, with the state that it gives and the reply that explains it."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="rejection_reasons")
    name = models.CharField(max_length=80)
    key = models.TextField(help_text="Its name, whatever the case.")
    state = models.CharField(
        max_length=20, choices=[(state.value, state.label) for state in State if state in REJECTED]
    )
    reply = models.TextField(blank=True, help_text="If empty, the state's own reply is sent.")
    exclusion = models.TextField(blank=True, help_text="The policy's sentence, if it is an exclusion.")
    place = models.PositiveIntegerField(default=0, help_text="Where its exclusion stands in the policy.")
    retired = models.BooleanField(default=False, help_text="Past verdicts keep it, and no new one takes it.")

    # Set by `reasons.selectors.counted`.
    finding_count = report_count = 0

    objects = RejectionReasons.as_manager()

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(fields=["program", "key"], name="one_reason_per_name")]

    def __str__(self) -> str:
        return self.name
