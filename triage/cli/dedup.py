"""Group the duplicates in a file of reports, storing nothing."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from triage.cli.file_options import add_reading_arguments, reading_options
from triage.cli.groups import print_groups, print_stacks
from triage.common.errors import TriageError
from triage.common.incoming import IncomingReport
from triage.connectors.files.reader import read_file
from triage.connectors.records import Decision, Entry, Problem
from triage.dedup import stacking
from triage.dedup.engine import Engine, Features
from triage.dedup.stacking import Group
from triage.dedup.stream import Stream
from triage.dedup.thresholds import DEFAULT_THRESHOLD, LOWEST_THRESHOLD
from triage.dedup.types import Document, Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="reports in order of arrival, in any format that `ingest` takes"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line per report, or per stack")
    parser.add_argument(
        "--stacks", action="store_true", help="stack the whole file as a backlog that waits for review"
    )
    parser.add_argument(
        "--threshold",
        type=_threshold,
        default=DEFAULT_THRESHOLD,
        help="the probability at which a report is linked (default: %(default)s)",
    )
    add_reading_arguments(parser)


def _threshold(text: str) -> float:
    try:
        if LOWEST_THRESHOLD <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number between {LOWEST_THRESHOLD} and 1")


class _Run:
    """One pass over a file, which matches each report with those above it, as the workers do."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._engine = Engine()
        self._stream = Stream(self._engine)
        self._features: dict[str, Features] = {}
        self._documents: dict[str, Document] = {}
        self._outcomes: dict[str, Outcome] = {}
        self.problems = 0

    def read(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, Problem):
                self._complain(entry)
            elif isinstance(entry, Decision):
                self._decide(entry)
            elif entry.report:
                self._add(_document(entry.report))

    def _complain(self, problem: Problem) -> None:
        self.problems += 1
        print(f"{self._options.file}: {problem}", file=sys.stderr)

    def _decide(self, decision: Decision) -> None:
        if unknown := [name for name in (decision.id, decision.of) if name not in self._engine]:
            self._complain(
                Problem(decision.place, f"the decision names {unknown[0]!r}, which is not above it")
            )
        elif decision.id != decision.of:
            self._stream.decide(decision.id, original=decision.of)

    def _add(self, document: Document) -> None:
        repeated = document.id in self._engine  # Exports and saved deliveries repeat a report as it changes.
        if repeated and not document.body:
            return
        features = self._engine.extract(document)
        if self._options.stacks:
            self._features[document.id] = features
        if repeated:
            self._stream.revise(features)
            return
        outcome = self._engine.match(features, threshold=self._options.threshold)
        self._stream.place(features, outcome)
        if not self._options.json:
            self._documents[document.id], self._outcomes[document.id] = document, outcome
        elif not self._options.stacks:
            candidates = [{"id": c.member, "score": c.probability, **c.evidence} for c in outcome.candidates]
            link = outcome.sure.member if outcome.sure else None
            print(json.dumps({"id": document.id, "candidates": candidates, "duplicate_of": link}))

    def finish(self) -> None:
        """Prints what could not be printed before the end of the file."""
        if self._options.stacks:
            self._stack()
        elif not self._options.json:
            print_groups(self._stream, self._documents, self._outcomes)

    def _stack(self) -> None:
        groups = [Group(name, tuple(reports)) for name, reports in self._stream.groups.items()]
        stacks = stacking.Backlog(list(self._features.values())).stacks(groups, sequential=True)
        if self._options.json:
            for stack in stacks:
                print(json.dumps({"reports": stack.reports, "nearby": stack.nearby, "fit": stack.fit}))
        else:
            print_stacks(stacks, self._documents)


def _document(report: IncomingReport) -> Document:
    weakness = report.weakness or (f"CWE-{report.cwe}" if report.cwe else None)
    return Document(
        report.external_id, report.title, report.body or "", report.reporter, weakness, report.asset
    )


def run(options: argparse.Namespace) -> int:
    """The exit status: 1 if any of the file could not be read."""
    try:
        grouping = _Run(options)
        grouping.read(read_file(options.file, reading_options(vars(options))))
        grouping.finish()
        sys.stdout.flush()
    except TriageError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:  # As after `| head`. Python would try to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return int(grouping.problems > 0)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="dedup", description=__doc__)
    add_arguments(parser)
    return run(parser.parse_args(argv))
