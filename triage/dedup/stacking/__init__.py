"""Gathers a whole backlog into stacks: reports that seem to be one bug, for one screen and one verdict."""

from typing import TYPE_CHECKING, Any

from triage.dedup.stacking.types import Group, Stack

if TYPE_CHECKING:
    from triage.dedup.stacking.backlog import Backlog

__all__ = ["Backlog", "Group", "Stack"]


def __getattr__(name: str) -> Any:
    """`Backlog` brings in scikit-learn, which a web process that only needs the types should not load."""
    if name == "Backlog":
        from triage.dedup.stacking.backlog import Backlog

        return Backlog
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
