"""Makes reports of known standing out of real ones: copies, retellings, look-alikes and stuffing."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

from triage.dedup.fingerprints import Kind, fingerprints
from triage.dedup.text import WORD, split
from triage.dedup.types import Document

_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=\n)")
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]{2,}(?!\S)")
_FILLERS = [
    "issue",
    "flaw",
    "problem",
    "user",
    "person",
    "can",
    "may",
    "simply",
    "then",
    "also",
    "find",
    "shows",
    "gets",
    "lets",
    "bug",
    "site",
    "really",
]
_GREETINGS = ("", "", "Hello team,\n\n", "Hi, I found this while testing your product today.\n\n")
_FAREWELLS = ("", "", "\n\nThanks!", "\n\nPlease let me know if this is eligible for a reward. Kind regards")
_TITLES = ("{}", "{}", "{}", "Re: {}", "[Critical] {}", "{} - please check", "Security issue: {}")
_PLACES = (Kind.ROUTE, Kind.OPERATION, Kind.PARAMETER, Kind.FUNCTION, Kind.FILE)


def edited_copy(document: Document, rng: Random) -> Document:
    """Trimmed, lightly reworded or both, and sent from the same account or another."""
    pieces = _SENTENCE_END.split(document.body)
    trim = rng.choice(["end", "end", "start", "scattered", "none"])
    kept = max(3, round(len(pieces) * rng.uniform(0.35, 0.9)))
    if trim == "scattered":
        pieces = [piece for piece in pieces if rng.random() < 0.75]
    elif trim != "none":
        pieces = pieces[:kept] if trim == "end" else pieces[-max(kept, len(pieces) * 2 // 3) :]
    body = _reworded("".join(pieces), rng.choice([0, 0, 0.04, 0.08, 0.15]), rng)
    title = rng.choice(_TITLES).format(_reworded(document.title, rng.choice([0, 0, 0.2, 0.5]), rng))
    if rng.random() < 0.15:
        title = rng.choice(["Vulnerability report", "Security bug found", _headline(body, rng)])
    copy = replace(document, title=title, body=rng.choice(_GREETINGS) + body + rng.choice(_FAREWELLS))
    return _resent(copy, "copy", rng, same_author=0.3)


def halves(document: Document, rng: Random) -> tuple[Document, Document] | None:
    """Two accounts of one bug with no sentence in common."""
    pieces = list(dict.fromkeys(piece for piece in _SENTENCE_END.split(document.body) if piece.strip()))
    run = rng.choice([2, 3, max(2, len(pieces) // 2)])
    first, second = (
        "".join(p for at, p in enumerate(pieces) if at // run % 2 == side or p.startswith("```"))
        for side in (0, 1)
    )
    prose = split(replace(document, body=second)).prose
    if min(len(first), len(prose)) < 250:
        return None
    words = [word for word in document.title.split() if rng.random() < 0.45]
    title = " ".join([*rng.sample(words, len(words)), *_headline(prose, rng).split()[:5]])
    return replace(document, body=first), _resent(replace(document, title=title, body=second), "retold", rng)


def summary(document: Document, rng: Random) -> Document:
    """A maintainer's few lines about a report, as in an advisory or a tracker."""
    sentences = [piece for piece in _SENTENCE_END.split(split(document).prose) if len(piece.split()) > 5][:8]
    told = " ".join(rng.sample(sentences, min(len(sentences), rng.randint(1, 4)))).split()
    body = _reworded(" ".join(word for word in told if rng.random() < 0.8), 0.4, rng)
    title = [word for word in document.title.split() if rng.random() < 0.6] or told[:6]
    return Document(f"{document.id}-summary", " ".join(title), body, reporter="maintainer")


def look_alike(document: Document, names: list[str], rng: Random) -> Document | None:
    """The same text about another endpoint, parameter or function. None if it is about no such thing."""
    weights: Counter[tuple[Kind, str]] = Counter()
    for mark in fingerprints(document, split(document)):
        words = [
            word for word in re.findall(r"[A-Za-z_]{3,}", mark.literal) if word not in {"php", "html", "json"}
        ]
        central = mark.kind in (Kind.ROUTE, Kind.OPERATION) or mark.weight >= 2
        if words and central and mark.kind in _PLACES:
            weights[mark.kind, words[0 if mark.kind is Kind.FILE else -1]] += round(mark.weight)
    subjects = [word for (_, word), weight in weights.most_common(rng.randint(1, 3)) if weight >= 2]
    if not subjects:
        return None
    swaps = {word.lower(): rng.choice(names) for word in subjects}
    title, body = (
        re.sub(r"[A-Za-z_]+", lambda word: swaps.get(word[0].lower(), word[0]), text)
        for text in (document.title, document.body)
    )
    return _resent(replace(document, title=title, body=body), "alike", rng, same_author=0.75)


def stuffed(documents: list[Document], rng: Random) -> Document:
    """A claim on everything: the places and keywords of many reports, and the substance of none."""
    lines = []
    for document in documents:
        marks = dict.fromkeys(mark.literal for mark in fingerprints(document, split(document)))
        keywords = WORD.findall(document.title)
        lines.append(" ".join([*list(marks)[:8], *(keywords if rng.random() < 0.7 else [])]))
    title = rng.choice(
        ["Multiple vulnerabilities", "XSS, IDOR, SSRF, CSRF and more", documents[0].title[:30]]
    )
    return Document(f"{documents[0].id}-stuffed", title, "\n".join(lines), reporter="stuffer")


def _reworded(text: str, share: float, rng: Random) -> str:
    def edit(word: re.Match[str]) -> str:
        if rng.random() >= share:
            return word[0]
        return rng.choice(
            ["", rng.choice(_FILLERS), f"{rng.choice(_FILLERS)} {word[0]}", word[0][:-2] + word[0][-1]]
        )

    return _PLAIN_WORD.sub(edit, text)


def _headline(text: str, rng: Random) -> str:
    sentences = [piece for piece in _SENTENCE_END.split(text) if len(piece.split()) > 4] or ["A bug"]
    return " ".join(rng.choice(sentences[:4]).split()[:10])


def _resent(document: Document, suffix: str, rng: Random, same_author: float = 0) -> Document:
    if rng.random() >= same_author:
        document = replace(
            document, reporter=rng.choice([None, f"{suffix}-{document.id}", f"x-{document.id}"])
        )
        if rng.random() < 0.4:
            document = replace(document, weakness=None, asset=None)
    return replace(document, id=f"{document.id}-{suffix}")
