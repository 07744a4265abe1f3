"""What goes into the engine and what comes out."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Document:
    """The parts of a report that matching reads."""

    id: str
    title: str
    body: str = ""
    reporter: str | None = None
    weakness: str | None = None
    asset: str | None = None


@dataclass(frozen=True)
class Candidate:
    """The claim that a report belongs to a group, shown through its most similar confirmed member.

    `nearest` is its most similar member of any kind.
    """

    group: str
    member: str
    nearest: str
    probability: float
    evidence: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """Suggestions, best first. `sure` is the first of them if it is safe to link with no person."""

    candidates: list[Candidate]
    sure: Candidate | None
