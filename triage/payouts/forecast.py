"""The likely final cost: what is owed so far, and what the undecided stacks may add to it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import NamedTuple

from django.db.models import Count, F, QuerySet, Sum
from django.db.models.functions import Abs, Coalesce, Mod

from triage.findings.models import Finding, Report
from triage.findings.stacks.selectors import KEY, with_keys
from triage.findings.states import UNDECIDED, VALID
from triage.payouts.estimate import (
    FEWEST_VERDICTS,
    SEVERITIES,
    Likeness,
    OpenStack,
    Range,
    Row,
    Verdict,
    estimate,
    typical_claim,
)
from triage.payouts.filters import STAGES
from triage.payouts.ledger import budget_of
from triage.payouts.models import Award, Terms
from triage.payouts.rules import Rules
from triage.programs.models import Program, User

MOST_REPORTS = 4_000


@dataclass(frozen=True)
class Forecast:
    """Amounts are in minor units."""

    paid: int
    approved: int
    """Approved, and not paid yet."""
    proposed: int
    pooled: int
    """The rest of the pools that will be shared out whole, whatever is found."""
    cost: Range | None
    """The final cost, with all of the above. None while too little has been decided."""
    accepted: int
    """The findings that are valid so far."""
    bugs: Range | None
    """The distinct valid bugs in the end, with those. None while too little has been decided."""
    stacks: int
    """Undecided."""
    verdicts: int
    """Those that the estimate rests on."""
    rows: list[Row]
    has_prices: bool
    verdicts_needed: int = FEWEST_VERDICTS

    @property
    def owed(self) -> int:
        return self.paid + self.approved + self.proposed + self.pooled


def forecast(user: User, program: Program) -> Forecast:
    rules, budget = Rules.of(program), budget_of(program)
    findings = Finding.objects.visible_to(user).within(program).live()
    awards = Award.objects.listed_for(user, program)
    proposed = awards.filter(STAGES["waiting"]).aggregate(total=Sum("amount", default=0))["total"]
    verdicts = _verdicts(user, findings)
    stacks, scale = _stacks(user, rules, findings)
    shared = dict(
        awards.exclude(round=None).exclude(state="cancelled").values_list("round").annotate(Sum("amount"))
    )
    room = {
        each.pk: max(each.pool - shared.get(each.pk, 0), 0) for each in rules.rounds if not each.settled_at
    }
    pooled = 0
    if rules.policy.divides_a_pool:
        pooled = sum(room.get(pk or 0, 0) for pk in {*shared, *(each.round_id for each in stacks)})
        room = dict.fromkeys(room, 0)
    added = estimate(verdicts, stacks, room, scale)
    accepted = findings.filter(state__in=VALID).count()
    return Forecast(
        paid=budget.paid,
        approved=budget.committed,
        proposed=proposed,
        pooled=pooled,
        cost=added.cost and added.cost.plus(budget.paid + budget.committed + proposed + pooled),
        accepted=accepted,
        bugs=added.bugs and added.bugs.plus(accepted),
        stacks=len(stacks) * scale,
        verdicts=len(verdicts),
        rows=added.rows,
        has_prices=bool(rules.versions or rules.rounds),
    )


class _Claim(NamedTuple):
    finding_id: int
    person: int
    claimed: str
    at: datetime


def _claims(user: User, findings: QuerySet[Finding] | list[int]) -> list[_Claim]:
    reports = Report.objects.visible_to(user).standing().filter(finding__in=findings, known_issue=False)
    person = Coalesce("reporter__same_as", "reporter", -F("pk"), output_field=KEY.output_field)
    rows = reports.in_line().values_list("finding", person, "claimed_severity", "submitted_at")
    return list(map(_Claim._make, rows))


def _verdicts(user: User, findings: QuerySet[Finding]) -> list[Verdict]:
    latest = findings.exclude(state__in=UNDECIDED).order_by("-submitted_at")[:MOST_REPORTS]
    severities = {
        pk: severity if state in VALID else ""
        for pk, state, severity in latest.values_list("pk", "state", "severity")
    }
    claims = defaultdict(list)
    for claim in _claims(user, list(severities)):
        claims[claim.finding_id].append(claim)
    return [
        Verdict(
            len({each.person for each in own}), typical_claim(each.claimed for each in own), severities[pk]
        )
        for pk, own in claims.items()
    ]


def _stacks(user: User, rules: Rules, findings: QuerySet[Finding]) -> tuple[list[OpenStack], int]:
    waiting = findings.filter(state__in=UNDECIDED)
    scale = max(ceil(waiting.aggregate(count=Count("state"))["count"] / MOST_REPORTS), 1)
    sample = waiting.annotate(key=KEY).alias(turn=Mod(Abs("key"), scale)).filter(turn=0)
    rows = {pk: rest for pk, *rest in sample.values_list("pk", "key", "asset", "stack__target")}
    targets = with_keys(findings, [-target for *_, target in rows.values() if target])
    states = dict(targets.values_list("pk", "state"))
    claims = defaultdict(list)
    for claim in _claims(user, list(rows)):
        claims[rows[claim.finding_id][0]].append(claim)
    stacks = []
    for own in claims.values():
        _, asset_id, target = rows[own[0].finding_id]
        likeness = Likeness.NEW
        if target in states:
            likeness = Likeness.REPEATS_ACCEPTED if states[target] in VALID else Likeness.REPEATS_OTHER
        round_, missed = rules.place(own[0].at)
        unpaid = missed or (round_.settled_at if round_ else rules.policy.divides_a_pool)
        bounties = tuple(
            0 if unpaid else rules.price(name, at=own[0].at, asset_id=asset_id).amount for name in SEVERITIES
        )
        thanked = any(bounties) and rules.policy.duplicate_policy == Terms.Policy.FIRST
        stacks.append(
            OpenStack(
                len({each.person for each in own}),
                typical_claim(each.claimed for each in own),
                bounties,
                likeness,
                rules.policy.thanks if thanked else 0,
                round_ and round_.pk,
            )
        )
    return stacks, scale
