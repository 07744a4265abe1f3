"""Plain statements about a report and each shortlisted group. Some of them overrule the model."""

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
_WRITTEN = [Channel.TITLE, Channel.PAIRS, Channel.PASSAGES, Channel.ROUTES]
_ONE_BUG = {Channel.ROUTES: 0.7, Channel.PARAMETERS: 0.6, Channel.WEAKNESSES: 0.8}
_MANY_ROUTES = 8
_HIGHEST, _BARRED_SHARE = 0.999, 0.8


@dataclass(frozen=True)
class Facts:
    """Each statement, with whether it holds for each group."""

    reasons: dict[str, np.ndarray]
    cautions: dict[str, np.ndarray]
    same_place: np.ndarray
    """One member has the report's route, parameter and class of weakness."""

    def barred(self) -> np.ndarray:
        """The groups that only a person may link the report to."""
        return np.any([self.cautions[name] for name in _BARS], axis=0) & ~self.reasons[IDENTICAL]

    def overrule(self, learned: np.ndarray) -> np.ndarray:
        """The model's probabilities, lowered where a link is barred. Only the same text gets the highest."""
        chances = learned * np.where(self.barred(), _BARRED_SHARE, _HIGHEST - 0.001)
        return np.where(self.reasons[IDENTICAL], _HIGHEST, chances)

    def about(self, row: int) -> dict[str, list[str]]:
        reasons = [name for name, holds in self.reasons.items() if holds[row]]
        return {
            "reasons": reasons[:1] if IDENTICAL in reasons else reasons or ["Some words in common"],
            "cautions": [name for name, holds in self.cautions.items() if holds[row]],
        }


def facts_of(overlap: Overlap) -> Facts:
    cosine, best = overlap.cosine.T, overlap.best(overlap.cosine).T
    both = (overlap.sizes * overlap.query_sizes > 0).T
    apart = both & (cosine == 0)
    disjoint = overlap.best(both.T).T & (best == 0)
    elsewhere = apart[Channel.ASSET] | apart[Channel.HOSTS]
    copied = overlap.best(overlap.copied[:, 0]) > 0.6

    whole = ((overlap.terms_shared == overlap.sizes) & (overlap.terms_shared == overlap.query_sizes)).T
    identical = both[Channel.PASSAGES] & whole[_WRITTEN].all(axis=0) & ~elsewhere
    # Each is mainly about a place that the other does not name, and yet they read alike: a form.
    swapped = (np.minimum(overlap.query_missing, overlap.member_missing) > 0.999).T
    swapped &= overlap.copied.max(axis=1) > 0.4
    other = disjoint | (overlap.best(swapped.T) & ~overlap.best((both & ~swapped & (cosine > 0.5)).T)).T
    same_bug = np.all([cosine[channel] > least for channel, least in _ONE_BUG.items()], axis=0)
    routes = overlap.sizes[:, Channel.ROUTES]
    sprawling = (routes >= _MANY_ROUTES) & (overlap.member_covered[:, Channel.ROUTES] < 0.3)

    reasons = {IDENTICAL: overlap.best(identical), "Copied passages": copied}
    reasons |= {name: best[channel] > 0.35 for channel, name in _SAME.items()}
    reasons["Similar wording"] = ~copied & (best[Channel.WORDS] > 0.25)
    cautions = {
        OTHER_ROUTE: other[Channel.ROUTES] & (copied | ~reasons[_SAME[Channel.FUNCTIONS]]),
        OTHER_PARAMETER: other[Channel.PARAMETERS] & reasons[_SAME[Channel.ROUTES]],
        SPRAWLING: ~overlap.best(~sprawling) & ~copied,
    }
    cautions |= {name: disjoint[channel] for channel, name in _DIFFERENT.items()}
    return Facts(reasons, cautions, overlap.best(same_bug & ~apart[Channel.HOSTS]))
