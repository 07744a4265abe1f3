"""Who may do what in a program. Embargoes narrow this in `triage.findings.models.guard`."""

from enum import StrEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Self, TypeVar

from django.apps import apps
from django.db import models

from triage.common.errors import Forbidden, NotFound

if TYPE_CHECKING:
    from triage.programs.models import Program, User


class Role(models.TextChoices):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    LEAD = "lead"
    FINANCE = "finance"


class Right(StrEnum):
    VIEW = "view"
    TRIAGE = "triage"
    MANAGE = "manage"
    APPROVE = "approve"
    PAYEES = "payees"


RIGHTS: dict[str, frozenset[Right]] = {
    Role.VIEWER: frozenset({Right.VIEW}),
    Role.REVIEWER: frozenset({Right.VIEW, Right.TRIAGE}),
    Role.LEAD: frozenset({Right.VIEW, Right.TRIAGE, Right.MANAGE, Right.APPROVE}),
    Role.FINANCE: frozenset({Right.VIEW, Right.APPROVE, Right.PAYEES}),
}
ROLE_PURPOSES = {
    Role.VIEWER: "Reads findings, reports and figures, and changes nothing.",
    Role.REVIEWER: "Decides on findings, groups duplicates and answers reporters.",
    Role.LEAD: "Reviews, approves awards, and manages settings and members.",
    Role.FINANCE: "Approves and pays awards. Keeps payees’ details, of which a lead sees only changes.",
}


def roles_with(right: Right) -> list[str]:
    return [role for role, rights in RIGHTS.items() if right in rights]


@lru_cache(maxsize=1024)
def _programs_of(user_id: int | None) -> models.QuerySet:
    """A subquery that a page uses a dozen times. Never iterate it: that would keep its rows too."""
    memberships: models.QuerySet = apps.get_model("programs", "Membership").objects.current()
    return memberships.filter(user_id=user_id).values("program")


def rights_of(user: "User", program: "Program") -> frozenset[Right]:
    role = _programs_of(user.pk).filter(program=program).values_list("role", flat=True).first()
    return RIGHTS[role] if role else frozenset()


def check(rights: frozenset[Right], right: Right) -> None:
    """Outsiders learn nothing; members learn which role they lack."""
    if not rights:
        raise NotFound("No such program.")
    if right not in rights:
        raise Forbidden(f"This takes the role of {' or '.join(roles_with(right))}.")


def require(user: "User", program: "Program", right: Right) -> None:
    check(rights_of(user, program), right)


_Row = TypeVar("_Row", bound=models.Model)


class ProgramRows(models.QuerySet[_Row]):
    """Rows that belong to a program, through `program` or the model's `program_path`."""

    def visible_to(self, user: "User") -> Self:
        path = getattr(self.model, "program_path", "program")
        return self.filter(**{f"{path}__in": _programs_of(user.pk)})

    def within(self, program: "Program") -> Self:
        return self.filter(**{getattr(self.model, "program_path", "program"): program.pk})

    def get_visible(self, user: "User", **lookup: object) -> _Row:
        try:
            return self.visible_to(user).get(**lookup)
        except models.ObjectDoesNotExist:
            raise NotFound(f"No such {self.model._meta.verbose_name}.") from None
