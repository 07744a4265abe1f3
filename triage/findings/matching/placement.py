"""What a match means for a report, given the state and dates of the findings it matched."""

from django.db.models import Q

from triage.dedup.engine import Engine, Features
from triage.dedup.types import Candidate, Outcome
from triage.findings.change import Change
from triage.findings.embargo import Circle, circle_of, embargo_apply, stricter
from triage.findings.flags import flag_raise
from triage.findings.grouping import finding_open, reports_move
from triage.findings.models import Finding, Flag, Match, Report
from triage.findings.states import REJECTED
from triage.programs.models import Program

EMBARGO_PROBABILITY = 0.5


def _family(group: str) -> list[Finding]:
    """A flaw and its regressions, oldest first."""
    return list(Finding.objects.live().filter(Q(pk=group) | Q(regression_of=group)).order_by("pk"))


def outcome_for(engine: Engine, *, program: Program, report: Report, features: Features) -> Outcome:
    """Ask the engine, keeping people's verdicts, and never sure of a rejected finding."""
    ruled_out = set()
    if report.finding_id:
        verdicts = report.matches.filter(verdict=Match.Verdict.REJECTED).select_related("other__finding")
        ruled_out = {match.other.finding.group for match in verdicts if match.other.finding}
    outcome = engine.match(features, threshold=program.link_threshold, exclude=ruled_out)
    if not program.automatic_links or not outcome.candidates:
        return Outcome(outcome.candidates, None)
    groups = [candidate.group for candidate in outcome.candidates]
    rejected = {
        str(pk)
        for pk in Finding.objects.filter(pk__in=groups, state__in=REJECTED).values_list("pk", flat=True)
    }
    if groups[0] not in rejected:
        return outcome
    # A flood of one rejected claim still gathers in one open finding, with the rejection shown beside it.
    sure = engine.match(features, threshold=program.link_threshold, exclude=ruled_out | rejected).sure
    return Outcome(outcome.candidates, sure if sure and sure.group in groups else None)


def report_place(change: Change, *, report: Report, outcome: Outcome) -> None:
    """Link or open a finding. A report that a person placed stays, and only gets fresh suggestions."""
    current = change.finding_of(report)
    if current is not None:
        report.matches.filter(verdict="", linked=False).delete()
    circle = _embargo_near(change, outcome.candidates)
    linked = None
    if current is None or _has_drifted(report, current, outcome):
        report.matches.filter(verdict="").delete()
        linked = _join_or_open(change, report, outcome, circle, left=current)
    elif circle is not None and current.report_count == 1 and report.revision > 1:
        embargo_apply(change, finding=current, circle=stricter(circle_of(current), circle))
    Match.objects.bulk_create(
        [
            Match(
                report=report,
                other_id=int(candidate.member),
                probability=candidate.probability,
                evidence=candidate.evidence,
                linked=linked is not None and candidate.group == linked.group,
            )
            for candidate in outcome.candidates
        ],
        ignore_conflicts=True,
    )


def _has_drifted(report: Report, current: Finding, outcome: Outcome) -> bool:
    """An unchecked link whose report was edited until the engine is no longer sure of it."""
    still_sure = outcome.sure is not None and outcome.sure.group == current.group
    return report.link == Report.Link.AUTOMATIC and report.revision > 1 and not still_sure


def _embargo_near(change: Change, candidates: list[Candidate]) -> Circle:
    near = [candidate.group for candidate in candidates if candidate.probability >= EMBARGO_PROBABILITY]
    circle = None
    if near:
        embargoed = Finding.objects.live().filter(program=change.program, embargoed=True)
        for finding in embargoed.filter(Q(pk__in=near) | Q(regression_of__in=near)):
            circle = stricter(circle, circle_of(finding))
    return circle


def _join_or_open(
    change: Change, report: Report, outcome: Outcome, circle: Circle, *, left: Finding | None
) -> Candidate | None:
    family = [change.adopt(finding) for finding in _family(outcome.sure.group)] if outcome.sure else []
    unfixed = [f for f in family if f.resolved_at is None or report.submitted_at <= f.resolved_at]
    target = next((finding for finding in unfixed if finding.state not in REJECTED), None)
    if left is not None:
        circle = stricter(circle_of(left), circle)
    if outcome.sure and target and stricter(circle, circle_of(target)) == circle_of(target):
        reports_move(change, reports=[report], finding=target, link=Report.Link.AUTOMATIC)
        change.record("link.automatic", report=report, probability=round(outcome.sure.probability, 4))
        return outcome.sure
    fixed = family[0] if family and target is None and family[0].resolved_at else None
    opened = finding_open(change, report=report, regression_of=fixed)
    embargo_apply(change, finding=opened, circle=circle, reason="It resembles a finding under embargo.")
    return None


def report_set_aside(change: Change, *, report: Report) -> None:
    """The matcher cannot read this report: a person gets it unmatched."""
    if report.finding_id is None:
        finding_open(change, report=report)
    flag_raise(change, report=report, kind=Flag.Kind.SET_ASIDE, detail="Search for duplicates by hand.")
