"""Matching several reports for one transaction, with the answers that they would get one at a time.

Each is matched on the supposition that those before it were placed plainly: linked if the engine was sure,
and otherwise in a finding of their own, under no embargo. A run ends where that turns out to be false.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from triage.dedup.engine import Engine, Features
from triage.dedup.types import Outcome
from triage.findings.change import Change
from triage.findings.documents import document_of
from triage.findings.matching.asking import outcome_for
from triage.findings.matching.placement import report_place
from triage.findings.models import Match, Report
from triage.programs.models import Program


class MatchResult(NamedTuple):
    report: Report
    features: Features
    outcome: Outcome

    @property
    def group(self) -> str:
        """Where it is supposed to go. A finding that is still to be opened has a number that none will."""
        return self.outcome.sure.group if self.outcome.sure else str(-self.report.pk)


def run_match(
    engine: Engine, *, program: Program, reports: Sequence[Report], until: float
) -> list[MatchResult]:
    """For the first of `reports`, and more `until` then. One that has a finding must come alone."""
    run: list[MatchResult] = []
    with engine.supposing():
        for report in reports:
            if run:
                engine.add(run[-1].features, group=run[-1].group, confirmed=not run[-1].outcome.sure)
            features = engine.extract(document_of(report))
            outcome = outcome_for(engine, program=program, report=report, features=features)
            if outcome.sure and int(outcome.sure.group) < 0:
                break  # A finding is routed on its first report, before any joins it.
            run.append(MatchResult(report, features, outcome))
            if time.monotonic() > until:
                break
    return run


def run_place(change: Change, *, run: Sequence[MatchResult]) -> list[MatchResult]:
    """Place reports for as long as their answers hold. Returns those that were placed."""
    unmatched = Report.objects.filter(awaits_matching=True).select_related("reporter")
    waiting = unmatched.in_bulk([result.report.pk for result in run])
    placed, matches = [], []
    for result in run:
        report = waiting.get(result.report.pk)
        if report is None or _changed(result.report, report):
            break
        matches += report_place(change, report=report, outcome=result.outcome)
        placed.append(result)
        if not _as_supposed(change, result, report):
            break
    Match.objects.bulk_create(matches, ignore_conflicts=True)
    Report.objects.filter(pk__in=[result.report.pk for result in placed]).update(awaits_matching=False)
    return placed


def _changed(then: Report, now: Report) -> bool:
    return then.finding_id != now.finding_id or document_of(then) != document_of(now)


def _as_supposed(change: Change, result: MatchResult, report: Report) -> bool:
    if result.outcome.sure:
        return report.link == Report.Link.AUTOMATIC
    return not change.finding(report.finding_id or 0).embargoed
