"""Telling which asset a report is about from the hosts and paths that it mentions. Pure functions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

READ_LIMIT = 50_000
WORD_LIMIT = 300
TITLE_WEIGHT = 3

_WORD = re.compile(r"[\w./:@~%+-]+")
_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://")
_HOST = re.compile(r"(?:[\w*-]+\.)+[\w*-]+(?::\d+)?")


class Place(NamedTuple):
    host: str
    path: str
    """With a slash at both ends, so that `/v1/` is never found in `/v10/`."""


class Inference(NamedTuple):
    asset_id: int
    pattern: str


def place_of(word: str) -> Place:
    word = _SCHEME.sub("", word.casefold().rstrip(".:")).removeprefix("./")
    first, _, rest = word.partition("/")
    if _HOST.fullmatch(first):
        return Place(first.partition(":")[0], f"/{rest.strip('/')}/".replace("//", "/"))
    return Place("", f"/{word.partition(':')[0].strip('/')}/")


def covers(pattern: Place, mention: Place) -> bool:
    """A pattern with a host starts at that host's root; one without may begin at any folder."""
    if not pattern.host:
        return pattern.path != "//" and fnmatchcase(mention.path, f"*{pattern.path}*")
    if fnmatchcase(mention.host, pattern.host):
        return fnmatchcase(mention.path, f"{pattern.path}*")
    # A bare file name, such as Vault.sol, has the shape of a host.
    return pattern.path == "/" and mention.path.endswith(f"/{pattern.host}/")


def _mentions(text: str) -> Iterator[Place]:
    for word in _WORD.findall(text[:READ_LIMIT]):
        if len(word) <= WORD_LIMIT and ("/" in word or "." in word.strip(".")):
            yield place_of(word)


def infer_asset(
    patterns: Mapping[int, Iterable[str]], *, claimed: str = "", title: str = "", body: str = ""
) -> Inference | None:
    """The asset mentioned most, by its most exact pattern; None if there is no clear winner.

    What the reporter put in the asset field is read first, and alone.
    """
    exact_first = sorted(
        ((place_of(text), Inference(pk, text)) for pk, texts in patterns.items() for text in texts),
        key=lambda pair: -len("".join(pair[0]).replace("*", "")),
    )
    for mentions in (
        Counter(_mentions(claimed)),
        Counter([*_mentions(title)] * TITLE_WEIGHT + [*_mentions(body)]),
    ):
        votes, evidence = Counter[int](), dict[int, Inference]()
        for mention, count in mentions.items():
            if hit := next((hit for pattern, hit in exact_first if covers(pattern, mention)), None):
                votes[hit.asset_id] += count
                evidence.setdefault(hit.asset_id, hit)
        if leaders := votes.most_common(2):
            return evidence[leaders[0][0]] if len(leaders) == 1 or leaders[0][1] > leaders[1][1] else None
    return None
