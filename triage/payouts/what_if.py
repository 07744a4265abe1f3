"""What other terms would have cost."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from triage.findings.models import Finding
from triage.findings.states import VALID, Severity
from triage.payouts.cases import Case, cases_of
from triage.payouts.dues import Calculation, calculate
from triage.payouts.models import Round, Terms
from triage.payouts.rules import Rates, Rules, Version
from triage.payouts.terms import budget_as_pool
from triage.programs.models import Program, User
from triage.programs.validation import validate

MOST_CHANGES = 20


@dataclass(frozen=True)
class Cost:
    total: int
    reporters: int
    by_severity: dict[str, int]


class Move(NamedTuple):
    finding_id: int
    now: int
    other: int


@dataclass(frozen=True)
class Comparison:
    findings: int
    now: Cost
    other: Cost
    largest: list[Move]
    """The findings whose cost moves most."""


def cost_compare(user: User, program: Program, *, policy: dict[str, Any], rates: Rates | None) -> Comparison:
    """Price every accepted finding afresh, by today's terms and by others. `rates` stands for all dates.

    Verdicts made elsewhere count too, so that an imported history can answer the question.
    """
    validate(Terms(**policy), *policy)
    findings = Finding.objects.visible_to(user).within(program).live().filter(state__in=VALID)
    cases = [replace(case, awards=[], shares=[]) for case in cases_of(findings).values()]
    for case in cases:
        case.finding.decided_elsewhere = False
    rules = Rules.of(program)
    for round_ in rules.rounds:
        round_.settled_at = None
    other = replace(rules, policy=replace(rules.policy, **policy))
    if rates is not None:
        other = replace(other, versions=[Version(None, rates)])
    before, after = _afresh(rules, cases), _afresh(other, cases)
    moves = [
        Move(pk, before[pk].total, after[pk].total) for pk in before if before[pk].total != after[pk].total
    ]
    moves.sort(key=lambda move: -abs(move.other - move.now))
    return Comparison(len(cases), _cost(before), _cost(after), moves[:MOST_CHANGES])


def _afresh(rules: Rules, cases: list[Case]) -> dict[int, Calculation]:
    if rules.policy.divides_a_pool and not rules.rounds:
        pool = budget_as_pool(rules.terms, rules.policy.duplicate_policy)
        rules = replace(rules, rounds=[Round(pk=-1, name="Main", pool=pool)])
    return calculate(rules, cases)


def _cost(calculations: dict[int, Calculation]) -> Cost:
    by_severity: Counter[str] = Counter()
    for calculation in calculations.values():
        by_severity[calculation.case.finding.severity] += calculation.total
    people = {person for calculation in calculations.values() for person in calculation.dues}
    return Cost(
        by_severity.total(), len(people), {name: by_severity[name] for name in reversed(Severity.values)}
    )
