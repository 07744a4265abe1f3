"""Finds the runs of words that two reports have in common."""

import re

from triage.dedup.text import STOP_WORDS, WORD, Parts

_SEED = 3
_SHOWN = 8
_LONGEST = 40


def shared_phrases(a: Parts, b: Parts) -> list[tuple[str, str]]:
    """The longest runs, each as either report wrote it. Headings and pasted headers do not count."""
    theirs = _lines(b)
    seeds: dict[tuple[str, ...], tuple[int, int]] = {}
    for number, (_, words) in enumerate(theirs):
        for start in range(len(words) - _SEED + 1):
            seeds.setdefault(tuple(words[start : start + _SEED]), (number, start))
    found: dict[tuple[str, ...], tuple[str, str]] = {}
    for tokens, words in _lines(a):
        start = 0
        while start < len(words):
            length = 1
            if seed := seeds.get(tuple(words[start : start + _SEED])):
                (other_tokens, other_words), at = theirs[seed[0]], seed[1]
                length = _run(words[start : start + _LONGEST], other_words[at : at + _LONGEST])
                written = _text(tokens[start : start + length]), _text(other_tokens[at : at + length])
                found.setdefault(tuple(words[start : start + length]), written)
            start += length
    ranked = sorted((run for run in found if _substance(run) >= _SEED), key=_substance, reverse=True)
    texts = f"{a.title}\n{a.body}", f"{b.title}\n{b.body}"
    pairs = [found[run] for run in ranked[: 3 * _SHOWN]]
    return [(in_a, in_b) for in_a, in_b in pairs if in_a in texts[0] and in_b in texts[1]][:_SHOWN]


def _lines(parts: Parts) -> list[tuple[list[re.Match[str]], list[str]]]:
    lines = [
        list(WORD.finditer(line))
        for line in f"{parts.title}\n{parts.prose}\n{parts.fix}\n{parts.code}".splitlines()
    ]
    return [(tokens, [token[0].lower() for token in tokens]) for tokens in lines]


def _run(ours: list[str], theirs: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(ours, theirs, strict=False)) if one != other)
    return next(differing, min(len(ours), len(theirs)))


def _text(tokens: list[re.Match[str]]) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()]


def _substance(words: tuple[str, ...]) -> int:
    return len({word for word in words if len(word) > 1} - STOP_WORDS)
