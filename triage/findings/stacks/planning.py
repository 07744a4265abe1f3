"""From a backlog to the stacks that it should have. Nothing here reads the database."""

from dataclasses import dataclass, field
from itertools import product

from triage.dedup import stacking
from triage.findings.stacks.backlog import Backlog, Member

MOST_PASSES = 3
MOST_APART = 200


@dataclass
class Plan:
    """One stack. Its fields are those of the model `Stack`."""

    waiting: list[Member]
    target: Member | None = None
    regression_of: int | None = None
    fit: dict[str, float] = field(default_factory=dict)
    nearby: list[int] = field(default_factory=list)
    similar: list[int] = field(default_factory=list)

    @property
    def members(self) -> list[Member]:
        return [*self.waiting, self.target] if self.target else self.waiting

    @property
    def values(self) -> dict[str, object]:
        return {
            "target": self.target and self.target.pk,
            "regression_of": self.regression_of,
            "fit": self.fit,
            "nearby": self.nearby,
            "similar": self.similar,
        }

    @property
    def says_nothing(self) -> bool:
        """A report that resembles nothing needs no stack."""
        return not (
            len(self.fit) > 1 or len(self.members) > 1 or self.regression_of or self.nearby or self.similar
        )


def plans_for(backlog: Backlog, engine: "stacking.Backlog") -> list[Plan]:
    """The largest first. What came after a finding's fix is ruled apart from it, and stacked again."""
    members = backlog.members
    groups = [
        stacking.Group(str(member.pk), tuple(map(str, member.reports)), member.decided)
        for member in members.values()
    ]
    reopened = {pk for pk, each in members.items() if not each.resolved_at}
    fixed = {
        pk: each.regression_of
        for pk, each in members.items()
        if each.regression_of and each.regression_of not in reopened and not each.decided
    }
    apart = backlog.apart | set(fixed.items())
    for _ in range(MOST_PASSES):
        stacks = engine.stacks(groups, [(str(one), str(other)) for one, other in apart])
        plans = [_plan(stack, members) for stack in stacks]
        late = {
            member.pk: plan.target.pk
            for plan in plans
            for member in plan.waiting
            if plan.target and member.came_after_fix_of(plan.target)
        }
        if not late:
            break
        for plan in plans:
            # Otherwise the later ones would draw the earlier away from the finding that those repeat.
            after = [member.pk for member in plan.waiting if member.pk in late]
            before = [member.pk for member in plan.members if member.pk not in late]
            apart.update(product(after, before[-MOST_APART:]))
        fixed = late | fixed
    for plan in plans:
        if any(member.pk in late for member in plan.waiting):
            plan.target = None
        if plan.target is None:
            plan.regression_of = next((fixed[each.pk] for each in plan.waiting if each.pk in fixed), None)
            plan.similar = [pk for pk in plan.similar if pk != plan.regression_of]
    return plans


def _plan(stack: stacking.Stack, members: dict[int, Member]) -> Plan:
    return Plan(
        waiting=[members[int(name)] for name in stack.groups],
        target=members[int(stack.decided)] if stack.decided else None,
        fit={name: round(stack.fit[name], 2) for name in stack.reports},
        nearby=[int(name) for name in stack.nearby],
        similar=[int(name) for name, _ in stack.similar],
    )
