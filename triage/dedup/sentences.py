"""Cuts a report's prose into sentences, and picks the one that states its root cause."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from triage.dedup.text import SITES, stems

_LONGEST = 300
_CONSIDERED = 30


class Section(Enum):
    """What the heading above a sentence says it is for."""

    CAUSE = auto()
    SUMMARY = auto()
    IMPACT = auto()
    STEPS = auto()
    FIX = auto()
    OTHER = auto()


class Sentence(NamedTuple):
    text: str
    section: Section


_SECTIONS = {
    Section.CAUSE: re.compile(r"root[ -]?cause|^cause", re.I),
    Section.FIX: re.compile(r"recommend|mitigat|remediat|\bfix\b|\bsolution|^patch", re.I),
    Section.IMPACT: re.compile(r"impact|consequence", re.I),
    Section.STEPS: re.compile(r"reproduc|\bsteps?\b|concept|\bpoc\b|attack path|scenario|exploit", re.I),
    Section.SUMMARY: re.compile(r"summary|description|detail|overview|^vulnerability|^issue", re.I),
    Section.OTHER: re.compile(r"snippet|\btools?\b|reference|material|condition|environment|version", re.I),
}
_HEADING = re.compile(r"#{1,6} ?([^#].{0,80})$|\*\*([^*]{2,50})\*\*:?|([A-Z][A-Za-z /]{2,30}):(?: |$)")
_BULLET = re.compile(r"(?:[-*+>]|\d{1,2}[.)]) +")
_NUMBERED = re.compile(r"\d{1,2}[.)] ")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,400}\)")
_ADDRESS = re.compile(r"https?://\S+")
_SOURCE_LINK = re.compile(rf"<?https?://{SITES['code']}/\S+")
_END = re.compile(r"(?<=[.!?])(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)(?<!\betc\.) (?=[A-Z`*\"'\[_])|(?<=[。！？])")
_CODE = re.compile(r"[;{}]$|^(?://|/\*|\||<|\$ |#\d|function \w+\(|(?:GET|POST|PUT|PATCH|DELETE) \S+ HTTP)")
_PLAIN_WORD = re.compile(r"(?<![^ (])[^\W\d_]{2,20}(?![^ ,.:;)'])|[\u3040-\u9fff]{2}")
_BOILERPLATE = re.compile(
    r"^\W{0,3}(?:hi|hello|hey|dear|greetings)\b(?:\W+\w+){0,5}\W*$|\b(?:thanks|thank you|regards|let me know"
    r"|hope (?:you|this)|i would like to report|please (?:find|see)|see (?:the )?attach"
    r"|add (?:summary|details)|replace \*?all|no response|this report|disclosure policy)\b",
    re.I,
)
_FAULT = re.compile(
    r"\b(?:not|never|no|cannot|without|lack\w{0,3}|miss(?:ing|es)|fail(?:s|ure)? to|instead of|rather than"
    r"|incorrect(?:ly)?|wrong(?:ly)?|improper(?:ly)?|insufficient(?:ly)?|mistaken(?:ly)?|erroneous(?:ly)?"
    r"|ignor\w{2,3}|omit\w{0,4}|forg[eo]ts?|hard-?coded|vulnerable|un(?:sanit|escap|check|valid|authent)\w+"
    r"|any(?:one|body))\b|n['\u2019]t\b",
    re.I,
)
_EXPLAINS = re.compile(
    r"\b(?:root cause|(?:issue|problem|bug|flaw|vulnerability) (?:here )?"
    r"(?:is|lies|arises|occurs|stems|exists)"
    r"|because|due to|caused by|however|but)\b",
    re.I,
)
_CHECK = re.compile(r"\b(?:check|valid|verif|saniti|escap|encod|updat|enforc|restrict|reset)", re.I)
_NAME = re.compile(r"`|\w\(|[a-z][A-Z]|\w_\w| /\w")
_LEANS_ON_CONTEXT = re.compile(r"(?:this|that|these|it|so|thus|hence|therefore|as a result|then)\b", re.I)
_NARRATES = re.compile(
    r"\b(?:[Ii] (?:did|do|have|was|am|think|tried|hope)\b(?! found)|[Ii]'m"
    r"|[Ss]uppose|[Aa]ssume|[Ll]et's|Alice|Bob)"
)
_PROMISE = {
    Section.CAUSE: 1.5,
    Section.SUMMARY: 0.5,
    Section.IMPACT: -0.7,
    Section.STEPS: -1.0,
    Section.FIX: -2.0,
    Section.OTHER: -1.5,
}


def sentences(body: str) -> list[Sentence]:
    """Without code, headings and greetings. A Markdown link is shown by its text."""
    return [
        Sentence(text, section)
        for paragraph, section in _paragraphs(body)
        for text in map(str.strip, _END.split(_LINK.sub(r"\1", paragraph)))
        if _is_prose(text)
    ]


def _paragraphs(body: str) -> Iterator[tuple[str, Section]]:
    section, fenced = Section.SUMMARY, False
    lines: list[str] = []
    for written in [*body.splitlines(), ""]:
        line = " ".join(written.split())
        # Mail and advisories are wrapped by hand, in the middle of their sentences.
        if lines and len(lines[-1]) > 50 and lines[-1][-1] not in ".:!?" and _continues(line):
            lines.append(line)
            continue
        if lines:
            yield " ".join(lines), Section.STEPS if _is_step(lines[0], section) else section
            lines = []
        if line.startswith(("```", "~~~")) and line.count("```") < 2:
            fenced = not fenced
        elif not fenced:
            if heading := _HEADING.match(line):
                named = next(
                    (s for s, words in _SECTIONS.items() if words.search(heading[0].strip("#* "))), None
                )
                if named or line.startswith("#"):
                    section, line = named or section, line[heading.end() :].strip()
            if line and not _CODE.search(line):
                lines = [line]


def _continues(line: str) -> bool:
    return line[:1].isalpha() and line[0].islower() and not line.startswith("http") and not _CODE.search(line)


def _is_step(line: str, section: Section) -> bool:
    return section is Section.SUMMARY and bool(_NUMBERED.match(line))


def _is_prose(text: str) -> bool:
    shown = text[: 2 * _LONGEST]
    words = len(_PLAIN_WORD.findall(shown))
    return words >= 4 and words * 25 > len(shown) and not _BOILERPLATE.search(shown)


def root_cause(found: Sequence[Sentence], title: str) -> tuple[str, float]:
    """The sentence, and how plainly it states a cause, from 0 to 1.

    The other reports of a stack have no say, or a stranger would be shown by the sentence most like theirs.
    """
    about = set(stems(title))
    best, top = "", -9.0
    for place, (text, section) in enumerate(found[:_CONSIDERED]):
        shown = text[:_LONGEST]
        words = set(stems(_ADDRESS.sub("", shown)))
        if len(words - about) < max(2, 0.2 * len(words)):
            continue
        score = (
            _PROMISE[section]
            + 1.6 * bool(_FAULT.search(shown))
            + 0.8 * bool(_EXPLAINS.search(shown))
            + 0.4 * bool(_CHECK.search(shown))
            + 0.7 * bool(_NAME.search(shown))
            + 2.0 * len(words & about) / max(len(about), 4)
            + min(len(words), 12) / 8
            - 0.7 * bool(_LEANS_ON_CONTEXT.match(shown))
            - 1.5 * bool(_NARRATES.search(shown))
            - 0.6 * shown.endswith(":")
            - 1.0 * bool(_SOURCE_LINK.search(shown))
            - 0.01 * sum(map(len, _ADDRESS.findall(shown)))
            - 0.5 * (len(text) > _LONGEST)
            - 0.12 * place
        )
        if score > top:
            best, top = text, score
    return shorten(best, _LONGEST), min(max(top / 6, 0), 1)


def shorten(text: str, length: int) -> str:
    """Without its bullet, and cut between words."""
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    if len(text) <= length:
        return text
    cut = text.rfind(" ", length // 2, length)
    return text[: cut if cut > 0 else length - 1].rstrip(" ,;:") + "…"
