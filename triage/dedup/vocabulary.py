"""Knows that different words name one thing: weakness classes, and the parts of a product."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from triage.dedup.text import WORD, stem

_CWE = re.compile(r"\bCWE[- :]{0,2}(\d{1,4})\b", re.I)


@dataclass(frozen=True)
class Mention:
    """`strength` is 1 for a name of the thing and less for a symptom of it."""

    name: str
    literal: str
    strength: float


class PhraseBook:
    """Finds the longest known phrase at each word, whatever its case, punctuation and endings."""

    def __init__(self) -> None:
        self._meanings: dict[tuple[str, ...], dict[str, float]] = {}
        self._longest: dict[str, int] = {}

    def learn(self, name: str, phrases: str, strength: float) -> None:
        for phrase in filter(str.strip, phrases.split(",")):
            key = tuple(map(stem, WORD.findall(phrase)))
            self._meanings.setdefault(key, {}).setdefault(name, strength)
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def find(self, text: str) -> Iterator[Mention]:
        tokens = list(WORD.finditer(text))
        words = tuple(stem(token[0]) for token in tokens)
        covered = 0
        for start, word in enumerate(words):
            if word not in self._longest:
                continue
            for end in range(min(len(words), start + self._longest[word]), max(start, covered), -1):
                if meanings := self._meanings.get(words[start:end]):
                    literal = text[tokens[start].start() : tokens[end - 1].end()]
                    yield from (Mention(name, literal, strength) for name, strength in meanings.items())
                    covered = end
                    break


def read_table(name: str) -> dict:
    return tomllib.loads((files("triage.dedup") / "data" / name).read_text(encoding="utf-8"))


def _books() -> tuple[PhraseBook, PhraseBook]:
    classes, topics = PhraseBook(), PhraseBook()
    for name, entry in CLASSES.items():
        classes.learn(name, entry["names"], 1.0)
        classes.learn(name, entry.get("symptoms", ""), 0.5)
    for name, phrases in read_table("topics.toml").items():
        topics.learn(name, phrases, 1.0)
    return classes, topics


CLASSES = read_table("weaknesses.toml")
_BY_CWE = {number: name for name, entry in CLASSES.items() for number in entry.get("cwe", ())}
_PAYLOADS = {payload: name for name, entry in CLASSES.items() for payload in entry.get("payloads", ())}
_PAYLOAD = re.compile("|".join(map(re.escape, _PAYLOADS)))
_CLASS_BOOK, TOPICS = _books()


def weaknesses(text: str) -> Iterator[Mention]:
    """The weakness classes that a text names, describes, numbers or demonstrates."""
    yield from _CLASS_BOOK.find(text)
    for match in _CWE.finditer(text):
        if name := _BY_CWE.get(int(match[1])):
            yield Mention(name, match[0], 1.0)
    for payload in dict.fromkeys(_PAYLOAD.findall(text)):
        yield Mention(_PAYLOADS[payload], payload, 0.5)


def kin(name: str) -> str:
    """The broader kind of a class: reporters often pick a neighbouring one for the same bug."""
    return CLASSES[name]["kin"]
