"""Groups reports in order of arrival, in memory, as the worker does in the database."""

from triage.dedup.engine import Engine, Features
from triage.dedup.types import Outcome


class Stream:
    """A group is named after the report that opened it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._group_of: dict[str, str] = {}
        self._automatic: set[str] = set()
        self.groups: dict[str, list[str]] = {}

    def is_automatic(self, report_id: str) -> bool:
        return report_id in self._automatic

    def group_with(self, report_id: str) -> list[str]:
        return self.groups[self._group_of[report_id]]

    def place(self, features: Features, outcome: Outcome) -> None:
        group = outcome.sure.group if outcome.sure else features.id
        self._engine.add(features, group=group, confirmed=not outcome.sure)
        self._group_of[features.id] = group
        self.groups.setdefault(group, []).append(features.id)
        if outcome.sure:
            self._automatic.add(features.id)

    def revise(self, features: Features) -> None:
        """Gives a report new text, in the group that it is in."""
        self._engine.add(
            features, group=self._group_of[features.id], confirmed=not self.is_automatic(features.id)
        )

    def decide(self, report_id: str, *, original: str) -> None:
        """A person says that a report repeats `original`. This replaces the automatic link of either."""
        if original in self._automatic:
            self._automatic.remove(original)
            self._move(original, original)
        source, target = self._group_of[report_id], self._group_of[original]
        merged = report_id not in self._automatic and source != target
        self._automatic.discard(report_id)
        for member in list(self.groups[source]) if merged else [report_id]:
            self._move(member, target)

    def _move(self, report_id: str, group: str) -> None:
        source = self._group_of[report_id]
        if source != group:
            self.groups[source].remove(report_id)
            self.groups.setdefault(group, []).append(report_id)
            self._group_of[report_id] = group
            if not self.groups[source]:
                del self.groups[source]
        self._engine.move(report_id, group=group, confirmed=report_id not in self._automatic)
