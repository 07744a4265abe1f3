"""Bringing the stored stacks in line with what was planned."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import Exists, OuterRef

from triage.findings.change import Change
from triage.findings.embargo import allowlist_of
from triage.findings.models import Finding, Stack
from triage.findings.stacks.backlog import STAMP
from triage.findings.stacks.owners import Router
from triage.findings.stacks.planning import Plan
from triage.findings.states import State
from triage.programs.models import Program

_FIELDS = ["target", "regression_of", "fit", "nearby", "similar"]


class Stored:
    """The stacks as they stand, read without the lock so that only the differences take it."""

    def __init__(self, program: Program) -> None:
        self._members: dict[int, set[int]] = defaultdict(set)
        self._owners: dict[int, set[int]] = defaultdict(set)
        stacked = Finding.objects.live().filter(stack__program=program)
        for pk, stack_id, owner_id in stacked.values_list("pk", "stack", "owner"):
            self._members[stack_id].add(pk)
            self._owners[stack_id].add(owner_id)
        rows = Stack.objects.filter(program=program).values("pk", *_FIELDS)
        self._values = {row.pop("pk"): row for row in rows}
        self._ids = {frozenset(members): pk for pk, members in self._members.items() if pk in self._values}

    def id_for(self, plan: Plan) -> int | None:
        """The stack that has exactly its members."""
        return self._ids.get(frozenset(member.pk for member in plan.members))

    def has(self, plan: Plan) -> bool:
        pk = self.id_for(plan)
        return pk is not None and self._values[pk] == plan.values and len(self._owners[pk]) == 1

    def outside(self, plans: Sequence[Plan]) -> list[int]:
        """The stacked findings that none of the plans holds."""
        planned = {member.pk for plan in plans for member in plan.members}
        return [pk for members in self._members.values() for pk in members - planned]


def plans_store(change: Change, *, plans: Sequence[Plan], stored: Stored, pins: Mapping[int, int]) -> None:
    """A plan is left out if any of its findings has moved since it was read: the next run sees to those."""
    findings = Finding.objects.in_bulk([member.pk for plan in plans for member in plan.members])
    plans = [
        plan
        for plan in plans
        if all(
            member.stamp == tuple(map(findings[member.pk].serializable_value, STAMP))
            for member in plan.members
        )
    ]
    router = Router(change, pins)
    for plan in plans:
        target = findings[plan.target.pk] if plan.target else None
        router.route([findings[member.pk] for member in plan.waiting], target)
    rows = [Stack(pk=stored.id_for(plan), program=change.program, **plan.values) for plan in plans]
    Stack.objects.bulk_create(
        [row for row in rows if row.pk], update_conflicts=True, unique_fields=["id"], update_fields=_FIELDS
    )
    Stack.objects.bulk_create([row for row in rows if not row.pk])
    for plan, row in zip(plans, rows, strict=True):
        if moved := [member.pk for member in plan.members if findings[member.pk].stack_id != row.pk]:
            Finding.objects.filter(pk__in=moved).update(stack=row)


def findings_unstack(finding_ids: Collection[int]) -> None:
    Finding.objects.filter(pk__in=finding_ids).update(stack=None)


def stacks_prune(program: Program) -> None:
    members = Finding.objects.live().filter(stack=OuterRef("pk"))
    Stack.objects.filter(~Exists(members), program=program).delete()


def stack_restore(change: Change, *, findings: Collection[Finding]) -> None:
    """Put what an undo has set free back on one screen, which the next run then corrects."""
    live = [finding for finding in findings if not finding.merged_into_id]
    new = [finding for finding in live if finding.state == State.NEW]
    decided = [finding for finding in live if finding.state != State.NEW]
    if new and len(decided) < 2 and len(set(map(allowlist_of, live))) == 1:
        target = decided[0].pk if decided else None
        stack = Stack.objects.create(program=change.program, target=target)
        for finding in live:
            finding.stack = stack
        Finding.objects.filter(pk__in=[finding.pk for finding in live]).update(stack=stack)
