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


class Thought(NamedTuple):
    report: Report
    features: Features
    outcome: Outcome

    @property
    def group(self) -> str:
        """Where it is supposed to go. A finding that is still to be opened has a number that none will."""
        return self.outcome.sure.group if self.outcome.sure else str(-self.report.pk)


def run_think(engine: Engine, *, program: Program, reports: Sequence[Report], until: float) -> list[Thought]:
    """For the first of `reports`, and more `until` then. One that has a finding must come alone."""
    run: list[Thought] = []
    with engine.supposing():
        for report in reports:
            if run:
                engine.add(run[-1].features, group=run[-1].group, confirmed=not run[-1].outcome.sure)
            features = engine.extract(document_of(report))
            outcome = outcome_for(engine, program=program, report=report, features=features)
            if outcome.sure and int(outcome.sure.group) < 0:
                break  # A finding is routed on its first report, before any joins it.
            run.append(Thought(report, features, outcome))
            if time.monotonic() > until:
                break
    return run


def run_place(change: Change, *, run: Sequence[Thought]) -> list[Thought]:
    """Place reports for as long as their answers hold. Returns those that were placed."""
    unmatched = Report.objects.filter(awaits_matching=True).select_related("reporter")
    waiting = unmatched.in_bulk([thought.report.pk for thought in run])
    placed, matches = [], []
    for thought in run:
        report = waiting.get(thought.report.pk)
        if report is None or _changed(thought.report, report):
            break
        matches += report_place(change, report=report, outcome=thought.outcome)
        placed.append(thought)
        if not _as_supposed(change, thought, report):
            break
    Match.objects.bulk_create(matches, ignore_conflicts=True)
    Report.objects.filter(pk__in=[thought.report.pk for thought in placed]).update(awaits_matching=False)
    return placed


def _changed(then: Report, now: Report) -> bool:
    return then.finding_id != now.finding_id or document_of(then) != document_of(now)


def _as_supposed(change: Change, thought: Thought, report: Report) -> bool:
    if thought.outcome.sure:
        return report.link == Report.Link.AUTOMATIC
    return not change.finding(report.finding_id or 0).embargoed
