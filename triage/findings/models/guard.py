"""The embargo half of `visible_to`."""

from typing import Self, TypeVar

from django.apps import apps
from django.db import models

from triage.programs.access import ProgramRows
from triage.programs.models import User

_Row = TypeVar("_Row", bound=models.Model)


def hidden_from(user: User) -> dict[int, int]:
    """The embargoed findings that `user` may not know of, each with its program's id."""
    findings = apps.get_model("findings", "Finding").objects
    return dict(findings.filter(embargoed=True).exclude(embargo_members=user).values_list("pk", "program"))


class GuardedRows(ProgramRows[_Row]):
    """Rows that reveal something of a finding or a report.

    The model names the ways there: `finding_paths` and `report_paths`, where "" is the row itself.
    """

    def visible_to(self, user: User) -> Self:
        rows = super().visible_to(user)
        hidden = hidden_from(user)
        if not hidden:
            return rows
        for path in getattr(self.model, "finding_paths", ()):
            rows = rows.exclude(**{f"{path or 'pk'}__in": list(hidden)})
        for path in getattr(self.model, "report_paths", ()):
            via = f"{path}__" if path else ""
            rows = rows.exclude(**{f"{via}finding__in": list(hidden)})
            # Until it is matched, any report might be about the embargoed flaw.
            rows = rows.exclude(**{f"{via}finding": None, f"{via}program__in": set(hidden.values())})
        return rows
