"""Matching again the reports that no person has placed: first a preview, then the moves."""

from django.db.models import Count, Q, QuerySet

from triage.common.errors import Conflict
from triage.concurrency.tasks import enqueue
from triage.dedup.engine import Engine
from triage.findings.actions import Action
from triage.findings.change import Change
from triage.findings.grouping import finding_open, matches_between
from triage.findings.matching.matcher import outcome_for
from triage.findings.matching.placement import family_of, open_target, report_link, unplaced_reports
from triage.findings.models import Match, Recluster, ReclusterMove, Report
from triage.programs.models import Program

State = Recluster.State
RUNNING = (State.PLANNING, State.APPLYING)


def movable(program: Program) -> QuerySet[Report]:
    """Embargoed findings are left alone, since a move would change who can read a report."""
    return unplaced_reports(program).filter(
        finding__embargoed=False, awaits_matching=False, index_entry__isnull=False
    )


def move_counts(moves: QuerySet[ReclusterMove]) -> dict[str, int]:
    return moves.aggregate(
        joining=Count("pk", filter=Q(was_linked=False)),
        moving=Count("pk", filter=Q(was_linked=True, other__isnull=False)),
        leaving=Count("pk", filter=Q(other=None)),
        made=Count("pk", filter=Q(state=ReclusterMove.State.MADE)),
        skipped=Count("pk", filter=Q(state=ReclusterMove.State.SKIPPED)),
    )


def recluster_start(change: Change) -> Recluster:
    """Begin a preview, in place of any that is waiting."""
    runs = Recluster.objects.filter(program=change.program)
    if runs.filter(state=State.APPLYING).exists():
        raise Conflict("The last reclustering is still being applied.")
    runs.filter(state__in=[State.PLANNING, State.READY]).update(state=State.DISCARDED)
    run = Recluster.objects.create(program=change.program, total=movable(change.program).count())
    change.record(Action.RECLUSTER_STARTED, recluster=run.pk)
    enqueue("matching.recluster", change.program.pk)
    return run


def recluster_accept(change: Change, *, run: Recluster) -> None:
    if run.state != State.READY:
        raise Conflict(f"Only a finished preview can be applied, and this one is {run.state}.")
    run.state = State.APPLYING
    run.save()
    change.record(Action.RECLUSTER_ACCEPTED, recluster=run.pk)
    enqueue("matching.recluster", change.program.pk)


def recluster_discard(change: Change, *, run: Recluster) -> None:
    if run.state not in {State.PLANNING, State.READY}:
        raise Conflict(f"Only a preview can be discarded, and this one is {run.state}.")
    run.state = State.DISCARDED
    run.save()
    change.record(Action.RECLUSTER_DISCARDED, recluster=run.pk)


def move_for(engine: Engine, *, run: Recluster, report: Report) -> ReclusterMove | None:
    """Where the engine would put the report now, among those that came before it. None if it stays."""
    if str(report.pk) not in engine:
        return None
    features = engine.features_of(str(report.pk))
    outcome = outcome_for(engine, program=run.program, report=report, features=features, earlier_only=True)
    linked = report.link == Report.Link.AUTOMATIC
    move = ReclusterMove(
        recluster=run, report=report, revision=report.revision, was_linked=linked, probability=0
    )
    if best := outcome.sure or next(iter(outcome.candidates), None):
        move.probability, move.evidence = best.probability, best.evidence
    if outcome.sure and run.moves.filter(report=int(outcome.sure.nearest), was_linked=True).exists():
        move.other_id = int(outcome.sure.nearest)  # It is there for its likeness to a report that is leaving.
        return move
    family = family_of(outcome.sure.group) if outcome.sure else []
    if report.finding_id in {finding.pk for finding in family}:
        return None
    target = open_target(report, family)
    if outcome.sure and target and not target.embargoed:
        move.other_id = int(outcome.sure.member)
        return move
    return move if linked else None


def move_make(change: Change, *, move: ReclusterMove) -> None:
    """Make a planned move, unless a person or an edit has changed what it rested on."""
    report = movable(change.program).filter(pk=move.report_id, revision=move.revision).defer("body").first()
    if report is None:
        made = False
    elif move.other_id is None:
        made = _detach(change, report)
    else:
        made = _relink(change, report, move)
    move.state = ReclusterMove.State.MADE if made else ReclusterMove.State.SKIPPED
    move.save(update_fields=["state"])


def _detach(change: Change, report: Report) -> bool:
    if report.link != Report.Link.AUTOMATIC:
        return False
    change.record(Action.LINK_WITHDRAWN, report=report)
    report.matches.filter(verdict="").update(linked=False)
    finding_open(change, report=report)
    return True


def _relink(change: Change, report: Report, move: ReclusterMove) -> bool:
    other = Report.objects.select_related("finding").defer("body").get(pk=move.other_id or 0)
    target = open_target(report, family_of(other.finding.group)) if other.finding else None
    if target is None or target.embargoed or target.pk == report.finding_id:
        return target is not None and target.pk == report.finding_id
    leaving = Report.objects.filter(finding=report.finding_id)
    if report.link == Report.Link.AUTOMATIC:
        leaving = leaving.filter(pk=report.pk)
    if matches_between(leaving, target.reports.all()).filter(verdict=Match.Verdict.REJECTED).exists():
        return False
    report.matches.filter(verdict="").update(linked=False)
    claim = {"probability": move.probability, "evidence": move.evidence, "linked": True}
    Match.objects.update_or_create(report=report, other=other, defaults=claim)
    report_link(change, report=report, target=target, probability=move.probability)
    return True
