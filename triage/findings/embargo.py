"""Limiting a finding to named members. `models.guard` does the hiding."""

from collections.abc import Collection

from triage.common.errors import BadInput
from triage.findings.change import Change
from triage.findings.models import Finding
from triage.programs.access import Right
from triage.programs.models import Membership

Circle = frozenset[int] | None
"""The ids of the users who may see a finding, or None if there is no embargo."""


def circle_of(finding: Finding) -> Circle:
    return frozenset(finding.embargo_members.values_list("pk", flat=True)) if finding.embargoed else None


def stricter(first: Circle, second: Circle) -> Circle:
    """Those who may see both; the first list if nobody may."""
    if first is None or second is None:
        return second if first is None else first
    return (first & second) or first


def embargo_set(change: Change, *, finding: Finding, user_ids: Collection[int], reason: str = "") -> None:
    members = Membership.objects.filter(program=change.program, user__in=user_ids)
    if not user_ids:
        raise BadInput("An embargo needs at least one member. To end it, lift it.")
    if members.current().count() != len(set(user_ids)):
        raise BadInput("Everyone on an embargo must be a member of the program.")
    if not members.having(Right.TRIAGE).exists():
        raise BadInput("An embargo needs a reviewer or a lead on it, to own the finding.")
    embargo_apply(change, finding=finding, circle=frozenset(user_ids), reason=reason)


def embargo_apply(change: Change, *, finding: Finding, circle: Circle, reason: str = "") -> None:
    """Give the finding, and the shells of those merged into it, exactly this circle."""
    if circle == circle_of(finding):
        return
    pending = [finding]
    while pending:
        current = pending.pop()
        current.embargoed = circle is not None
        current.save()
        current.embargo_members.set(circle or ())
        pending += [change.adopt(shell) for shell in current.absorbed.all()]
    action = "finding.embargo_lifted" if circle is None else "finding.embargoed"
    change.record(action, finding=finding, reason=reason, members=sorted(circle or ()))
