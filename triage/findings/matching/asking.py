"""Putting a report to the engine, within what people have decided."""

from collections.abc import Callable
from dataclasses import replace

from django.db.models import Q, QuerySet

from triage.dedup.engine import Engine, Features, Search
from triage.dedup.types import Candidate, Outcome
from triage.findings.embargo import EMBARGO_PROBABILITY
from triage.findings.models import Finding, Match, Report
from triage.findings.states import REJECTED
from triage.programs.models import Program


def _rejected_or_embargoed(groups: list[int]) -> QuerySet[Finding]:
    families = Finding.objects.filter(Q(pk__in=groups) | Q(regression_of__in=groups))
    special = families.filter(Q(state__in=REJECTED) | Q(embargoed=True))
    return special.only("state", "embargoed", "regression_of")


def outcome_for(
    engine: Engine, *, program: Program, report: Report, features: Features, earlier_only: bool = False
) -> Outcome:
    """Without the findings that a person ruled out, and never sure of a rejected one."""
    ruled_out = _ruled_out(report) if report.finding_id else set()

    def ask(without: set[str]) -> Outcome:
        return engine.match(
            features, threshold=program.link_threshold, search=Search(ruled_out | without, earlier_only)
        )

    outcome = ask(set())
    groups = {candidate.group for candidate in outcome.candidates}
    if not groups:
        return outcome
    rejected, embargoed = set(), set()
    for finding in _rejected_or_embargoed([int(group) for group in groups]):
        if finding.state in REJECTED:
            rejected.add(str(finding.pk))
        if finding.embargoed:
            embargoed.add(finding.group)
    sure = outcome.sure
    if outcome.candidates[0].group in rejected:
        # A flood of one rejected claim still gathers in one open finding, with the rejection shown beside it.
        sure = ask(rejected).sure
    linkable = program.automatic_links and sure is not None and sure.group in groups
    return Outcome(_undiluted(program, outcome.candidates, embargoed, ask), sure if linkable else None)


def _undiluted(
    program: Program, candidates: list[Candidate], embargoed: set[str], ask: Callable[[set[str]], Outcome]
) -> list[Candidate]:
    """Rivals lower each other's probability, which must not let a report slip past an embargo.

    The reports that it holds already are rivals too, so each embargoed finding is judged alone.
    """
    candidates = [_by_facts(c) if c.group in embargoed else c for c in candidates]
    doubtful = {c.group for c in candidates if c.group in embargoed and c.probability < EMBARGO_PROBABILITY}
    if not doubtful or len(candidates) == 1:
        return candidates
    secrets = Finding.objects.live().filter(program=program, embargoed=True).only("regression_of")
    rivals = {c.group for c in candidates} | {finding.group for finding in secrets}
    alone = {
        group: c.probability
        for group in doubtful
        for c in ask(rivals - {group}).candidates
        if c.group == group
    }
    return [replace(c, probability=max(c.probability, alone.get(c.group, 0))) for c in candidates]


def _by_facts(candidate: Candidate) -> Candidate:
    """Words count for less with each report that repeats them, but these facts do not."""
    reasons = set(candidate.evidence["reasons"])
    if reasons >= {"Similar title", "Same weakness"} and reasons & {"Same route", "Same functions"}:
        return replace(candidate, probability=max(candidate.probability, EMBARGO_PROBABILITY))
    return candidate


def _ruled_out(report: Report) -> set[str]:
    verdicts = Match.objects.filter(Q(report=report) | Q(other=report), verdict=Match.Verdict.REJECTED)
    pairs = verdicts.values_list("report__finding", "other__finding")
    others = Finding.objects.filter(pk__in={pk for pair in pairs for pk in pair} - {report.finding_id})
    return {finding.group for finding in others}
