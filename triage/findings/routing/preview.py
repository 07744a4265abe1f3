"""What the rules would do with past findings. Nothing is changed."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from triage.findings.embargo import allowlist_of
from triage.findings.models import Finding
from triage.findings.routing.choice import Choice, choose, matches
from triage.findings.routing.models import Rule
from triage.findings.routing.roster import candidates_of, routes_for, rules_of, subject_of
from triage.programs.models import Program, User

SAMPLE = 200


class Outcome(NamedTuple):
    finding: Finding
    choice: Choice
    matches_draft: bool

    @property
    def differs(self) -> bool:
        return self.choice.owner.user_id != self.finding.owner_id


@dataclass(frozen=True)
class Preview:
    outcomes: list[Outcome]
    draft: Rule | None

    @property
    def by_owner(self) -> list[tuple[str, int]]:
        return Counter(outcome.choice.owner.name for outcome in self.outcomes).most_common()

    @property
    def matched(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.matches_draft]

    @property
    def taken(self) -> int:
        """How many of those that the draft matches it would get, since earlier rules come first."""
        return sum(outcome.choice.rule is self.draft for outcome in self.matched)


def preview(
    user: User, program: Program, *, draft: Rule | None = None, replacing: int | None = None
) -> Preview:
    """Deal the latest findings again, from empty queues, with everyone present and no capacity reached."""
    rules = rules_of(program)
    if draft:
        draft.position = 0
        known = any(rule.pk == replacing for rule in rules)
        rules = [draft if rule.pk == replacing else rule for rule in rules] if known else [*rules, draft]
    routes, with_text = routes_for(rules), any(rule.text for rule in rules)
    members = [replace(member, away=False, capacity=None) for member in candidates_of(program)]
    latest = Finding.objects.visible_to(user).within(program).live().order_by("-submitted_at")
    findings = latest.select_related("original", "owner").defer(*(() if with_text else ["original__body"]))

    dealt, outcomes = Counter[int](), []
    for finding in reversed(findings[:SAMPLE]):
        allowlist = allowlist_of(finding)
        allowed = [member for member in members if allowlist is None or member.user_id in allowlist]
        subject = subject_of(finding, finding.original, with_text=with_text)
        if choice := choose(subject, allowed, routes, lambda user_ids: [dealt[pk] for pk in user_ids]):
            dealt[choice.owner.user_id] += 1
            outcomes.append(Outcome(finding, choice, draft is not None and matches(draft, subject)))
    return Preview(outcomes[::-1], draft)
