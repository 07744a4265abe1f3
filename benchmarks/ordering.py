"""Fitting priority's factors to contests, and counting the bugs that each order of the queue meets early."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.corpus import Row, judged, stream
from benchmarks.figures import show
from benchmarks.replay import Contest, Review, reporters_of
from triage.evidence.checks import weight_of
from triage.evidence.signals import BURST_HOURS, Claims, Kind, Policy, signals_of
from triage.findings.models import Report
from triage.findings.priority.score import LIKELY, POINTS, Claim, priority_reasons, product
from triage.findings.reporters.records import Outcome, Tally, crowd, tally, trust
from triage.findings.states import State

Records = dict[str, Tally]
_ANY_TIME = datetime.now(UTC)
SIGNALS = (Kind.STEPS, Kind.PROOF, Kind.NO_EVIDENCE, Kind.BURST)
"""The others are hardly ever raised in a contest."""


@dataclass
class Stack:
    """A row of the queue."""

    findings: list[list[Row]]

    def __post_init__(self) -> None:
        self.reports = [row for own in self.findings for row in own]
        self.reporters = reporters_of(self.reports)
        self.first = min(row["created_at"] for row in self.reports)


class Backlog:
    """A whole contest, undecided, as the product's matcher and stacker leave it."""

    def __init__(self, path: Path, cache: Path) -> None:
        self.rows = stream(path)
        if not (kept := cache / f"{path.name.split('.')[0]}.stacks.json").exists():
            kept.write_text(json.dumps(next(Review(Contest(self.rows), "oldest").moments())["stacks"]))
        by_id = {row["id"]: row for row in self.rows}
        self.stacks = [
            Stack([[by_id[name] for name in own] for own in stack["findings"]])
            for stack in json.loads(kept.read_text())
        ]
        self.sent = defaultdict(list)
        for number, own in enumerate(own for stack in self.stacks for own in stack.findings):
            for row in own:
                row.update(finding=number, at=datetime.fromisoformat(row["created_at"]))
                self.sent[row["reporter"]].append(row)
        for row in self.rows:
            hours = ((row["at"] - other["at"]).total_seconds() / 3600 for other in self.sent[row["reporter"]])
            claims = Claims(row["title"], row["body"], recent=sum(0 <= age < BURST_HOURS for age in hours))
            row["signals"] = {found.kind for found in signals_of(claims, Policy())}
        self.bugs = defaultdict(list)
        for row in filter(judged, self.rows):
            self.bugs[row["family"]].append(row)

    def record(self, reporter: str, decided: set[str]) -> Tally:
        return tally(self._outcome(row, row["id"] in decided) for row in self.sent[reporter])

    def _outcome(self, row: Row, decided: bool) -> Outcome:
        severity = judged(row) if decided else ""
        state = State.ACCEPTED if severity else State.INFORMATIVE if decided else State.NEW
        standing = Report.Disposition.OPEN, Report.Link.CONFIRMED
        original = not severity or row is self.bugs[row["family"]][0]
        return Outcome(row["finding"], row["at"], row["severity"] or "", *standing, state, severity, original)


Order = Callable[[Stack, Records], float]
Edit = Callable[[Claim, Row], Claim]


def fitted(stack: Stack, records: Records, edit: Edit | None = None, *, counted: bool = True) -> float:
    claims = []
    for row in stack.reports:
        claim = Claim(
            0, _ANY_TIME, row["severity"] or "", records[row["reporter"]], weight_of(row["signals"])
        )
        claims.append(edit(claim, row) if edit else claim)
    return product(priority_reasons(claims=claims, reporters=stack.reporters if counted else 1))


def _by_crowd(record: Tally, row: Row) -> float:
    return 2 / (crowd(record, row["severity"] or "") or 2)


def _by_proof(row: Row) -> float:
    return 1.15 if Kind.PROOF in row["signals"] else 0.8 if Kind.NO_EVIDENCE in row["signals"] else 1


def unfitted(stack: Stack, records: Records) -> float:
    """The weights that were chosen by judgement. They count reporters in each finding, not in its stack."""

    def claim(row: Row) -> float:
        record = records[row["reporter"]]
        return POINTS[row["severity"] or ""] * trust(record) * _by_crowd(record, row) * _by_proof(row)

    return max(
        max(map(claim, own)) * min(1 + math.log2(len({row["reporter"] for row in own})) / 4, 2)
        for own in stack.findings
    )


def _edited(edit: Edit) -> Order:
    return partial(fitted, edit=edit)


ORDERS: dict[str, Order | None] = {
    "Priority": fitted,
    "Arrival": None,
    "Weights by judgement": unfitted,
    "Without claimed severity": _edited(lambda claim, _: replace(claim, severity="medium")),
    "Without track record": _edited(lambda claim, _: replace(claim, record=Tally())),
    "Without independent reporters": partial(fitted, counted=False),
    "With a discount from four open claims": _edited(
        lambda claim, row: replace(claim, flood_weight=_by_crowd(claim.record, row))
    ),
    "With weights for proof and for none": _edited(
        lambda claim, row: replace(claim, evidence_weight=_by_proof(row))
    ),
}


def opened(backlog: Backlog, order: Order | None, *, verdicts: bool) -> Iterator[Stack]:
    """The rows from the top. With `verdicts`, each row's reports are judged before the next is chosen."""
    waiting = sorted(backlog.stacks, key=lambda stack: stack.first)
    if order is None:
        yield from waiting
        return
    decided: set[str] = set()
    records = {reporter: backlog.record(reporter, decided) for reporter in backlog.sent}
    priorities = {id(stack): order(stack, records) for stack in waiting}
    while waiting:
        # As in `keys_in_order`: among equals the largest, then the first.
        top = max(waiting, key=lambda stack: (priorities[id(stack)], len(stack.reports)))
        waiting = [stack for stack in waiting if stack is not top]
        yield top
        if verdicts:
            decided.update(row["id"] for row in top.reports)
            moved = {row["reporter"]: backlog.record(row["reporter"], decided) for row in top.reports}
            records |= moved
            for stack in waiting:
                if any(row["reporter"] in moved for row in stack.reports):
                    priorities[id(stack)] = order(stack, records)


def met(backlog: Backlog, order: Order | None, *, verdicts: bool) -> list[tuple[bool, bool]]:
    """For each bug, whether a report of it is in the first quarter of the rows, and of the reports."""
    by_rows, by_reports, read = set(), set(), 0
    for number, stack in enumerate(opened(backlog, order, verdicts=verdicts)):
        if number < len(backlog.stacks) // 4:
            by_rows.update(row["family"] for row in stack.reports)
        elif read >= len(backlog.rows) // 4:
            break
        by_reports.update(row["family"] for row in stack.reports[: max(len(backlog.rows) // 4 - read, 0)])
        read += len(stack.reports)
    return [(bug in by_rows, bug in by_reports) for bug in backlog.bugs]


def _show_orders(backlogs: Sequence[Backlog], *, verdicts: bool) -> None:
    bugs = [reports for backlog in backlogs for reports in backlog.bugs.values()]
    kinds = {
        "valid": np.ones(len(bugs), bool),
        "high": np.array([judged(reports[0]) == "high" for reports in bugs]),
        "found by one": np.array([len({row["reporter"] for row in reports}) == 1 for reports in bugs]),
    }
    counts = " | ".join(f"{chosen.sum()} {name}" for name, chosen in kinds.items())
    print(f"\n{'With verdicts coming in' if verdicts else 'Undecided'}: by rows, by reports. {counts}")
    found = {
        name: np.array([pair for each in backlogs for pair in met(each, order, verdicts=verdicts)], float)
        for name, order in ORDERS.items()
    }
    for name, own in found.items():
        shares = " | ".join("{:4.0%} {:4.0%}".format(*own[chosen].mean(0)) for chosen in kinds.values())
        gains = 100 * (own - found["Priority"])[:, 0]
        gain = " ".join(
            f"{gains[chosen].mean():+.1f} ± {1.96 * gains[chosen].std() / math.sqrt(chosen.sum()):.1f}"
            for chosen in (kinds["valid"], kinds["high"])
        )
        print(f"  {name:<40}{shares}   points of valid, of high, by rows: {gain}")


def _examples(backlog: Backlog) -> Iterator[tuple[Stack, Row, Tally, float]]:
    """Each row, its weightiest report and that reporter's record, and the points of the bugs in it.

    A record holds a random half of the other rows. A bug's points are shared among its reports.
    """
    random = Random(1)
    half = {row["id"] for stack in backlog.stacks if random.random() < 0.5 for row in stack.reports}
    for stack in backlog.stacks:
        others = half - {row["id"] for row in stack.reports}
        records = {row["reporter"]: backlog.record(row["reporter"], others) for row in stack.reports}
        top = max(
            stack.reports, key=lambda row: POINTS[row["severity"] or ""] * trust(records[row["reporter"]])
        )
        valid = filter(judged, stack.reports)
        worth = sum(POINTS[judged(row)] / len(backlog.bugs[row["family"]]) for row in valid)
        yield stack, top, records[top["reporter"]], worth


def _poisson(table: np.ndarray, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of the factors whose product best gives `worth`, and their robust standard errors."""
    logs, ridge = np.zeros(table.shape[1]), 1e-3 * np.eye(table.shape[1])
    for _ in range(50):
        expected = np.exp(table @ logs)
        inverse = np.linalg.inv(table.T @ (table * expected[:, None]) + ridge)
        logs += np.clip(inverse @ (table.T @ (worth - expected) - ridge @ logs), -1, 1)
    pulls = table * (worth - expected)[:, None]
    return logs, np.sqrt(np.diag(inverse @ pulls.T @ pulls @ inverse))


def _show_fit(backlogs: Sequence[Backlog]) -> None:
    examples = [(number, *each) for number, backlog in enumerate(backlogs) for each in _examples(backlog)]
    features = [
        {
            "Claims high, against medium": top["severity"] == "high",
            "Claims nothing, against medium": not top["severity"],
            "Each doubling of independent reporters": math.log2(stack.reporters),
            "Each doubling of the track record": math.log2(trust(record)),
            "No verdict yet": not record.judged_claims,
            "Each doubling of open claims": math.log2(sum(record.open_claims.values()) or 1),
        }
        | {f"Signal {kind}": kind in top["signals"] for kind in SIGNALS}
        for _, stack, top, record, _ in examples
    ]
    contests = np.eye(len(backlogs))[[number for number, *_ in examples]]
    table = np.hstack([np.array([list(each.values()) for each in features], float), contests])
    logs, errors = _poisson(table, np.array([worth for *_, worth in examples]))
    print(f"What multiplies the points in a row, over {len(examples):,} rows, with 95% intervals")
    for name, log, error in zip(features[0], logs, errors, strict=False):
        factor, low, high = np.exp([log, log - 1.96 * error, log + 1.96 * error])
        show(f"  {name}", f"{factor:.2f} ({low:.2f}-{high:.2f})")

    lone = [(top, record, worth) for _, stack, top, record, worth in examples if stack.reporters == 1]
    shares = np.array([worth / POINTS[top["severity"] or ""] for top, _, worth in lone])
    error = 1.96 * shares.std() / math.sqrt(len(shares))
    show("A lone claim's worth, as a share of its points", f"{shares.mean():.2f} ± {error:.2f}")
    held = Counter(
        (trust(record) >= LIKELY, judged(top) == "high")
        for top, record, _ in lone
        if top["severity"] == "high"
    )
    for good in (True, False):
        label = f"Lone claims of high that held, with a record {'of at least' if good else 'under'} {LIKELY}"
        show(label, f"{held[good, True]} of {held[good, True] + held[good, False]}")


def report(backlogs: Sequence[Backlog]) -> None:
    _show_fit(backlogs)
    for verdicts in (False, True):
        _show_orders(backlogs, verdicts=verdicts)
