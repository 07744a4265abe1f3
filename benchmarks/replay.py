"""A contest reviewed in memory by its labels, with the product's matcher, stacks and order."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import TypedDict

from benchmarks.corpus import Row, judged
from triage.dedup import stacking
from triage.dedup.engine import Engine
from triage.dedup.stream import Stream
from triage.dedup.types import Document
from triage.findings.models import Report
from triage.findings.priority.independence import independent
from triage.findings.priority.score import Claim, priority_reasons, product
from triage.findings.reporters.records import Outcome, Tally, tally
from triage.findings.states import State

ORDERS = ("priority", "oldest")
RESTACKS = 40
"""The product stacks again after every verdict. About this many times in a contest costs far less."""
FIELDS = ("id", "title", "body", "reporter", "weakness", "asset")


class Waiting(TypedDict):
    findings: list[list[str]]
    target: str | None
    similar: list[str]
    nearby: list[str]


class Moment(TypedDict):
    """Reports go by their ids, and a decided finding by that of its first report."""

    decisions: int
    decided: dict[str, list[str]]
    stacks: list[Waiting]


def reporters_of(rows: list[Row]) -> int:
    texts: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: row["created_at"]):
        texts.setdefault(row["reporter"], f"{row['title']}\n{row['body']}")
    return independent(list(texts.values()))


class Contest:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = {row["id"]: row for row in rows}
        engine = Engine()
        stream = Stream(engine)
        for row in rows:
            features = engine.extract(Document(*map(row.get, FIELDS)))
            stream.place(features, engine.match(features))
        self.findings = stream.groups
        self.backlog = stacking.Backlog([engine.features_of(name) for name in self.rows])


class Review:
    def __init__(self, contest: Contest, order: str) -> None:
        self.rows, self.backlog, self.order = contest.rows, contest.backlog, order
        self.waiting = {name: list(reports) for name, reports in contest.findings.items()}
        self.decided: dict[str, list[str]] = {}
        self.finding_of_family: dict[str, str] = {}
        self.apart: list[tuple[str, str]] = []

    def moments(self) -> Iterator[Moment]:
        """From nothing decided to everything."""
        decisions = step = 0
        while True:
            stacks = self._stacks()
            decided = {name: list(reports) for name, reports in self.decided.items()}
            yield Moment(decisions=decisions, decided=decided, stacks=stacks)
            if not stacks:
                return
            step = step or max(len(stacks) // RESTACKS, 1)
            decisions += sum(map(self._decide, stacks[:step]))

    def _stacks(self) -> list[Waiting]:
        groups = [stacking.Group(name, tuple(reports)) for name, reports in self.waiting.items()]
        groups += [stacking.Group(f"F{name}", tuple(own), True) for name, own in self.decided.items()]
        stacks = [
            Waiting(
                findings=[list(self.waiting[name]) for name in stack.groups],
                target=stack.decided and stack.decided[1:],
                similar=[name[1:] for name, _ in stack.similar],
                nearby=stack.nearby,
            )
            for stack in self.backlog.stacks(groups, self.apart)
        ]
        position = {name: number for number, name in enumerate(self.rows)}
        stacks.sort(key=lambda stack: min(position[name] for own in stack["findings"] for name in own))
        if self.order == "priority":
            records = self._records()
            stacks.sort(
                key=lambda stack: (-self._priority(stack, records), -sum(map(len, stack["findings"])))
            )
        return stacks

    def _at(self, name: str) -> datetime:
        return datetime.fromisoformat(self.rows[name]["created_at"])

    def _records(self) -> dict[str, Tally]:
        outcomes = defaultdict(list)
        for number, reports in enumerate([*self.decided.values(), *self.waiting.values()]):
            severity, state = "", State.NEW
            if number < len(self.decided):
                severity = judged(self.rows[reports[0]])
                state = State.ACCEPTED if severity else State.INFORMATIVE
            for name in reports:
                row, standing = self.rows[name], (Report.Disposition.OPEN, Report.Link.CONFIRMED)
                claim = (number, self._at(name), row["severity"] or "")
                is_original = name == min(reports, key=self._at)
                outcomes[row["reporter"]].append(Outcome(*claim, *standing, state, severity, is_original))
        return {reporter: tally(own) for reporter, own in outcomes.items()}

    def _priority(self, stack: Waiting, records: dict[str, Tally]) -> float:
        rows = [self.rows[name] for own in stack["findings"] for name in own]
        claims = [
            Claim(0, self._at(row["id"]), row["severity"] or "", records[row["reporter"]]) for row in rows
        ]
        return product(
            priority_reasons(claims=claims, reporters=1 if stack["target"] else reporters_of(rows))
        )

    def _decide(self, stack: Waiting) -> bool:
        """As `reviewer.Reviewer` does. False if earlier decisions have left nothing of the stack."""
        waits = {name for reports in self.waiting.values() for name in reports}
        members = [name for own in stack["findings"] for name in own if name in waits]
        if not members:
            return False
        ticked, home = members, members[0]
        if families := Counter(filter(None, (self.rows[name]["family"] for name in members))):
            [(family, _)] = families.most_common(1)
            shown = [*members, *(name for name in stack["nearby"] if name in waits)]
            ticked = [name for name in shown if self.rows[name]["family"] == family]
            home = self.finding_of_family.setdefault(family, ticked[0])
        self.decided.setdefault(home, []).extend(ticked)
        unticked = [name for name in members if name not in ticked]
        left = ([name for name in own if name not in {*ticked, *unticked}] for own in self.waiting.values())
        self.waiting = {own[0]: own for own in left if own} | {name: [name] for name in unticked}
        self.apart += [(f"F{home}", name) for name in unticked]
        return True
