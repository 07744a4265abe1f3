"""Plain statements about a report and each shortlisted group. People read them, and some overrule the model."""

from dataclasses import dataclass

import numpy as np

from triage.dedup.features import Channel
from triage.dedup.overlap import Overlap

IDENTICAL = "The same text"
OTHER_ROUTE, OTHER_PARAMETER, SPRAWLING = (
    "Different route",
    "Different parameter",
    "It lists many other places",
)
_BARS = (OTHER_ROUTE, OTHER_PARAMETER, SPRAWLING)
_SAME = {
    Channel.ADVISORIES: "Same advisory",
    Channel.ROUTES: "Same route",
    Channel.PARAMETERS: "Same parameter",
    Channel.FRAMES: "Same stack frames",
    Channel.FUNCTIONS: "Same functions",
    Channel.LINES: "Same lines of code",
    Channel.WEAKNESSES: "Same weakness",
    Channel.TITLE: "Similar title",
    Channel.FIX: "Similar fix",
}
_DIFFERENT = {
    Channel.ADVISORIES: "Different advisory",
    Channel.WEAKNESS_KIN: "Different weakness",
    Channel.FILES: "Different file",
    Channel.HOSTS: "Different host",
    Channel.ASSET: "Different asset",
}
_MANY_ROUTES = 8


@dataclass(frozen=True)
class Facts:
    """Each statement, with whether it holds for each group."""

    reasons: dict[str, np.ndarray]
    cautions: dict[str, np.ndarray]

    def barred(self) -> np.ndarray:
        """The groups that only a person may link the report to."""
        return np.any([self.cautions[name] for name in _BARS], axis=0)

    def about(self, row: int) -> dict[str, list[str]]:
        reasons = [name for name, holds in self.reasons.items() if holds[row]]
        return {
            "reasons": reasons[:1] if IDENTICAL in reasons else reasons or ["Some words in common"],
            "cautions": [name for name, holds in self.cautions.items() if holds[row]],
        }


def facts_of(overlap: Overlap) -> Facts:
    best = overlap.best(overlap.cosine).T
    both = overlap.best(overlap.sizes * overlap.query_sizes > 0).T
    disjoint = both & (best == 0)
    whole = np.minimum(overlap.query_covered, overlap.member_covered) > 0.9999
    wording = whole[:, [Channel.WORDS, Channel.PASSAGES]].all(axis=1)
    absent = (overlap.sizes == 0) & (overlap.query_sizes == 0)
    identical = overlap.best(wording & (whole | absent)[:, [Channel.TITLE, Channel.ROUTES]].all(axis=1))
    copied = overlap.best(overlap.copied()[:, 0]) > 0.6
    routes = overlap.sizes[:, Channel.ROUTES]
    sprawling = (routes >= _MANY_ROUTES) & (overlap.member_covered[:, Channel.ROUTES] < 0.3)
    reasons = {IDENTICAL: identical & ~disjoint[Channel.ASSET], "Copied passages": copied}
    reasons |= {name: best[channel] > 0.35 for channel, name in _SAME.items()}
    reasons["Similar wording"] = ~copied & (best[Channel.WORDS] > 0.25)
    cautions = {
        OTHER_ROUTE: disjoint[Channel.ROUTES] & ~reasons[_SAME[Channel.FUNCTIONS]],
        OTHER_PARAMETER: disjoint[Channel.PARAMETERS] & reasons[_SAME[Channel.ROUTES]],
        SPRAWLING: ~overlap.best(~sprawling) & ~copied,
    }
    return Facts(reasons, cautions | {name: disjoint[channel] for channel, name in _DIFFERENT.items()})
