"""One owner for each stack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from django.db.models import Q
from django.db.models.functions import Now

from triage.findings.change import Change
from triage.findings.embargo import allowlist_of
from triage.findings.models import Finding, Lease
from triage.findings.routing.assignment import findings_hand_over
from triage.findings.routing.choice import Candidate, Choice, Route, choose
from triage.findings.routing.roster import members_with_loads, routes_for, rules_of, subject_of
from triage.findings.stacks.planning import Plan
from triage.findings.states import State
from triage.programs.models import Program, User

OPEN_FOR = timedelta(seconds=30)
"""An open page says so again every ten seconds."""


def stack_keep_open(*, user: User, finding: Finding) -> None:
    """Note that `user` is reading the stack of `finding`, so that it does not change hands meanwhile."""
    lease = Lease(
        name=f"open:{finding.program_id}:{user.pk}", holder=str(finding.pk), expires_at=Now() + OPEN_FOR
    )
    Lease.objects.bulk_create(
        [lease], update_conflicts=True, update_fields=["holder", "expires_at"], unique_fields=["name"]
    )


def pins_of(program: Program) -> dict[int, int]:
    """The findings that must keep their owners, each with that owner: open ones, and those given by hand."""
    leases = Lease.objects.filter(name__startswith=f"open:{program.pk}:", expires_at__gt=Now())
    opened = Finding.objects.filter(pk__in=[int(pk) for pk in leases.values_list("holder", flat=True)])
    pinned = (
        Q(owner_is_manual=True) | Q(pk__in=opened) | Q(stack__in=opened.exclude(stack=None).values("stack"))
    )
    new = Finding.objects.live().filter(program=program, state=State.NEW, owner__isnull=False)
    return dict(new.filter(pinned).values_list("pk", "owner"))


def split_by_pins(plan: Plan, pins: Mapping[int, int]) -> Iterator[Plan]:
    """Findings that are pinned to different people cannot share a stack, so they are nearby instead."""
    owners = Counter(pins[member.pk] for member in plan.waiting if member.pk in pins)
    if len(owners) < 2:
        yield plan
        return
    [(main, _)] = owners.most_common(1)
    parts = defaultdict(list)
    for member in plan.waiting:
        parts[pins.get(member.pk, main)].append(member)
    for owner, waiting in parts.items():
        own = {str(pk) for member in waiting for pk in member.reports}
        others = [int(name) for name in plan.fit if name not in own]
        lost = [plan.target.pk] if plan.target and owner != main else []
        yield replace(
            plan,
            waiting=waiting,
            target=None if lost else plan.target,
            fit={name: fit for name, fit in plan.fit.items() if name in own},
            nearby=[*others, *plan.nearby][:10],
            similar=[*lost, *plan.similar][:3],
        )


class Router:
    """Routes stacks within one change, keeping count of the loads that it moves."""

    def __init__(self, change: Change, pins: Mapping[int, int]) -> None:
        self.change, self.pins = change, pins

    @cached_property
    def _loads(self) -> dict[Candidate, int]:
        return dict(members_with_loads(self.change.program, Finding.objects.all()))

    @cached_property
    def _routes(self) -> list[Route]:
        return routes_for(rules_of(self.change.program))

    def route(self, waiting: Sequence[Finding], target: Finding | None) -> None:
        """Call before the findings are given their new stack, as the old one says who has had them."""
        if len({finding.owner_id for finding in (*waiting, target) if finding}) < 2:
            return
        top = max(waiting, key=lambda finding: (finding.priority, -finding.pk))
        allowlist = allowlist_of(top)
        members = {
            each.user_id: each for each in self._loads if allowlist is None or each.user_id in allowlist
        }
        self._count(waiting, -1)
        pinned = next((self.pins[each.pk] for each in waiting if self.pins.get(each.pk) in members), None)
        follows = members.get(target.owner_id or 0) if target else None
        if pinned:
            choice: Choice | None = Choice(members[pinned], "It joined a stack that they have")
        elif follows and not follows.away:
            choice = Choice(follows, "It is stacked on a finding of theirs")
        else:
            choice = self._choose(top, waiting, list(members.values()))
        if choice:
            moved = [finding for finding in waiting if finding.owner_id != choice.owner.user_id]
            findings_hand_over(self.change, findings=moved, owner=choice.owner, reason=choice.reason)
        self._count(waiting, +1)

    def _choose(self, top: Finding, waiting: Sequence[Finding], members: list[Candidate]) -> Choice | None:
        """The rules see its most urgent finding. Whoever has had the stack keeps it, if they allow that."""
        before = Counter((each.stack_id, each.owner_id) for each in waiting if each.stack_id).most_common(1)
        keeper = next((owner for (_, owner), count in before if count > 1), None)
        loads = {member.user_id: load for member, load in self._loads.items()} | {keeper or 0: -1}
        subject = subject_of(top, top.original, with_text=any(route.rule.text for route in self._routes))
        choice = choose(subject, members, self._routes, lambda ids: [loads[pk] for pk in ids])
        return choice and choice._replace(reason=f"Routed with its stack. {choice.reason}")

    def _count(self, findings: Sequence[Finding], sign: int) -> None:
        for member in self._loads:
            own = (finding for finding in findings if finding.owner_id == member.user_id)
            self._loads[member] += sign * sum(1 + finding.unconfirmed_count for finding in own)
