from django.db import models

from triage.programs.access import ProgramRows
from triage.programs.models import Program, User


class SavedViews(ProgramRows["SavedView"]):
    def visible_to(self, user: User) -> "SavedViews":
        return super().visible_to(user).filter(models.Q(user=user) | models.Q(shared=True))


class SavedView(models.Model):
    """A named set of the queue's filters."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=60)
    query = models.TextField(help_text="The queue's query string.")
    shared = models.BooleanField(default=False, help_text="Every member sees it.")

    objects = SavedViews.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["program", "user", "name"], name="one_view_per_name")]
