"""What goes into stacking and what comes out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Group:
    """Reports that stay together: one finding. `reports` are ids of `Features`."""

    id: str
    reports: tuple[str, ...]
    decided: bool = False
    """It has a verdict, or is a known issue. Waiting groups may gather on it."""


@dataclass(frozen=True)
class Stack:
    """Waiting groups that seem to be one bug."""

    groups: list[str]
    decided: str | None
    """The decided group that they seem to repeat."""
    reports: list[str]
    """The waiting groups' reports, the most typical first."""
    fit: dict[str, float]
    """From 0 to 1, how surely each report is the same bug as the rest, the decided group included."""
    nearby: list[str]
    """Up to ten waiting reports of other stacks that may be this bug too, the likeliest first."""
    similar: list[tuple[str, float]]
    """Up to three other decided groups that it may repeat, each with a probability, the best first."""
