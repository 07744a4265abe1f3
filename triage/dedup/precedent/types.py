"""What goes into a search for precedent and what comes out. States and severities are the caller's words."""

from dataclasses import dataclass
from typing import NamedTuple


class Verdict(NamedTuple):
    accepted: bool
    state: str = ""
    """Which kind of rejection. It is not read in an acceptance."""
    reason: str = ""
    """The name of a rejection's reason, if it has one."""
    severity: str = ""
    """That of an acceptance."""


class Case(NamedTuple):
    """A decided finding, by the claim of one of its reports."""

    id: int
    claim: bytes
    verdict: Verdict


class Exclusion(NamedTuple):
    """One sentence of a program's policy, and the rejection that it calls for."""

    id: int
    sentence: str
    verdict: Verdict


class Close(NamedTuple):
    """A case, an exclusion or an undecided claim. `likeness` runs from 0 to 1, and is no probability."""

    id: int
    likeness: float
    sure: bool = False
    """It is very close, and the claim that is to be decided asserts no graver harm than the other."""


@dataclass(frozen=True)
class Precedent:
    cases: list[Close]
    """The few to show, the closest first. An offer rests on these and on `exclusions`."""
    exclusions: list[Close]
    """Those that fit, the best first."""
    offer: Verdict | None = None
    """Its reason or severity is empty unless the cases agree on that too."""
    settled: Verdict | None = None
    """What very close cases, or an exclusion that fits well, all say. Another would be unequal treatment."""

    def departs(self, verdict: Verdict) -> bool:
        """Whether it accepts what close precedent rejects, or the reverse, or rates it otherwise."""
        if not self.settled:
            return False
        rated = verdict.accepted and bool(verdict.severity and self.settled.severity)
        return verdict.accepted != self.settled.accepted or (
            rated and verdict.severity != self.settled.severity
        )
