"""The embargo half of `visible_to`."""

from typing import Self, TypeVar

from django.apps import apps
from django.db import models

from triage.findings.actions import Action
from triage.programs.access import ProgramRows
from triage.programs.models import User

_Row = TypeVar("_Row", bound=models.Model)
_Rows = TypeVar("_Rows", bound=models.QuerySet)
UNREAD = models.Q(awaits_matching=True) & (models.Q(rewritten=True) | models.Q(index_entry=None))
"""The reports whose present text the matcher has yet to see."""


def hidden_from(user: User) -> dict[int, int]:
    """The embargoed findings that `user` may not know of, each with its program's id."""
    embargoed = apps.get_model("findings", "Finding").objects.filter(embargoed=True)
    return dict(embargoed.exclude(embargo_members=user).values_list("pk", "program"))


def _without(rows: _Rows, path: str, *groups: object) -> _Rows:
    for ids in groups:
        rows = rows.exclude(**{f"{path}__in": ids})
    return rows


def _telling_of(events: models.QuerySet, hidden: dict[int, int]) -> models.QuerySet:
    naming = models.Q()
    for action in (actions := [action for action in Action if action.other]):
        naming |= models.Q(action=action, **{f"data__{action.other}__in": list(hidden)})
    return events.filter(naming, program__in=set(hidden.values()), action__in=actions).values("pk")


class GuardedRows(ProgramRows[_Row]):
    """Rows that reveal something of a finding or a report.

    The model names the ways there: `finding_paths` and `report_paths`, where "" is the row itself.
    """

    def visible_to(self, user: User) -> Self:
        rows = super().visible_to(user)
        hidden = hidden_from(user)
        if not hidden:
            return rows
        # Until its text is matched, any report might be about the embargoed flaw. So might a finding that
        # takes its title from such a report.
        reports = apps.get_model("findings", "Report").objects
        unmatched = reports.filter(UNREAD, program__in=set(hidden.values()))
        premature = unmatched.filter(finding__original=models.F("pk")).values("finding")
        for path in getattr(self.model, "finding_paths", ()):
            rows = _without(rows, path or "pk", list(hidden), premature)
        for path in getattr(self.model, "report_paths", ()):
            rows = _without(rows, f"{path}__finding" if path else "finding", list(hidden), premature)
            rows = _without(rows, path or "pk", unmatched.values("pk"))
        if self.model._meta.label == "findings.Event":
            rows = _without(rows, "pk", _telling_of(self.model._base_manager.all(), hidden))
        return rows
