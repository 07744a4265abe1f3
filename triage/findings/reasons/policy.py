"""Splitting the pasted text of a policy into its exclusions, and naming each."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

SHORT_NAME = 60
WRAPPED_AT = 50
"""A shorter line ended because its item did."""

_BULLET = re.compile(
    r"(?:[•◦▪▫■□●○‣\u2043∙·§▸►➤→✗✘❌🚫⛔\uf0a7\uf0b7]\ufe0f?\s*|[-\u2013—](?=[^\W\d])"
    r"|(?:[-\u2013—*+o]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?(?=\s+(?-i:[A-Z])))\s+)"
    r"(?:\[[ x]\]\s+)?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_*~`|:+\s]+")
_BOLD = re.compile(r"(\*\*|__)[^*_]+\1:?")
_EMPHASIS = re.compile(r"(?<![\w*/])(\*{1,3}|_{1,2})(?=[\w`])([^*]{1,300}?)(?<=[^\s/])\1(?![\w*])")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")
_CODE = re.compile(r"(`[^`]+`)")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<=[.!])\s+(?=[A-Z])|;\s+")

_EXCLUDING = (
    r"out[- ]of[- ]scope|outside (?:of )?(?:the |our )?scope|not in[- ]scope|exclu(?:ded?|sions?)"
    r"|(?:in|not |non-)(?:eligible|qualifying)|not (?:qualify|accept(?:ed)?|reward(?:ed)?)"
)
_ANNOUNCES = re.compile(rf"\b(?:{_EXCLUDING}|the following|below)\b", re.IGNORECASE)
_POINTS_ON = re.compile(r"\b(?:the following|listed below)\b", re.IGNORECASE)
_TITLE = re.compile(
    rf"(?:(?:program|scope|other|general|common) )?(?:{_EXCLUDING}|in[- ]scope)"
    r"(?: (?:issues|vulnerabilities|findings|reports|submissions|items|bugs|targets|assets|domains))?:?"
    r"|(?:all categories|general):?",
    re.IGNORECASE,
)
_CATEGORY = re.compile(
    r"(?:(?:web(?:sites?)?|app(?:lication)?s?|mobile|desktop|smart contracts?|other|and|&)[ /]*)+",
    re.IGNORECASE,
)
_INCLUDES = re.compile(
    r"\b(?:in[- ]scope|qualifying|eligible|rewards|interested in|looking for|focus areas?"
    r"|we (?:\w+ )?(?:accept|reward|pay|want|welcome))\b|^(?:scope|targets|exceptions):?$",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"(?:safe harbou?r|(?:responsible |coordinated )?disclosure(?: policy| guidelines)?"
    r"|response (?:targets|times)|(?:program|testing) rules|rules of engagement|how to report|legal"
    r"|contact(?: us)?):?",
    re.IGNORECASE,
)
"""The titles of a policy's other sections, whose lists are no exclusions."""
_LETS_IN = re.compile(
    r"^in[- ]scope:"
    r"|(?:(?<!that)(?<!which) (?:is|are|remains?)(?: still| also)?|:) (?:in[- ]scope|eligible)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.;]\s|\s[-\u2013—]\s|\(|\s(?:but|unless|except|though|although)\s", re.IGNORECASE)
_AFTERTHOUGHT = re.compile(r"(?:unless|except|but|however|note that)\b|(?:exception|note):", re.IGNORECASE)
_DENIES = re.compile(rf"\b(?:{_EXCLUDING}|known issues|not|no|never)\b|n['\u2019]t\b", re.IGNORECASE)
_QUALIFIES = re.compile(
    r"(?:unless|except|exceptions?|but|however|note|only|if|this|these|they|it|we|e\.g|i\.e|for example"
    r"|examples?|including|such as|not to exclude)\b"
    r"|.*\b(?:is|are|remains?|still) (?:in[- ]scope|eligible|accepted)\b",
    re.IGNORECASE,
)
_EXCEPTS = re.compile(
    r"\b(?:unless|except|other than|apart from|if|when|where)\b[^.,;]{0,30}:$", re.IGNORECASE
)

_ASIDE = re.compile(
    r"[.;]\s|\s[-\u2013—]\s|,?\s+(?:unless|except|such as|including|e\.g\.|i\.e\.|for example"
    rf"|(?:is|are) (?:considered |also )?(?:{_EXCLUDING}))(?!\w)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r" (?:\([^()]*\)|\[[^\[\]]*\])")
_OPENING = re.compile(
    r"^(?:any |all |the )?(?:(?:reports?|issues?|findings?) (?:of|about|related to|regarding) )?",
    re.IGNORECASE,
)
_DANGLING = re.compile(
    r"(?:[\s,:]+(?:a|an|the|and|or|of|to|in|on|for|from|with|without|that|which|by|no|not|is|are))*[\s,:.;]*$"
)


@dataclass(frozen=True)
class Split:
    exclusions: list[str]
    left_out: list[str]
    """Headings, lead-ins, prose around a list, other sections, and what the policy calls in scope."""


@dataclass
class _Item:
    text: str
    indent: int
    bulleted: bool = False
    heading: bool = False
    below: list["_Item"] = field(default_factory=list)


def identity(sentence: str) -> str:
    """What stays the same when a sentence is pasted with other markup, punctuation or case."""
    return " ".join(re.findall(r"[^\W_]+", sentence.casefold()))


def split(text: str) -> Split:
    items = list(_items(text))
    listed = any(item.bulleted for item in items)
    if not listed:
        items = list(_captioned(items))
    found: list[str] = []
    left_out: list[str] = []
    skipping = False
    for item in _nested(items):
        if _introduces(item):
            left_out.append(item.text)
            # A title that says neither, such as "Web", stays under the one before it.
            skipping = _skips(item.text) or (skipping and not _DENIES.search(item.text))
            entries = item.below
        else:
            entries = [item]
        for entry in entries:
            if found and not (skipping or entry.below) and _AFTERTHOUGHT.match(entry.text):
                found[-1] = f"{found[-1].rstrip('.;,')} ({entry.text.rstrip('.;,')})"
            elif skipping or (listed and not (entry.bulleted or entry.below)):
                left_out += _sentences(entry)
            else:
                found += _sentences(entry)
    if not listed and len(found) == 1:
        found = _prose(found[0])
    left_out += filter(_lets_in, found)
    found = [sentence for sentence in found if not _lets_in(sentence)]
    unique: dict[str, str] = {}
    for sentence in found:
        unique.setdefault(identity(sentence), re.sub(r"[;,] (?:and|or)$", "", sentence).rstrip(" ,;:"))
    return Split([sentence for key, sentence in unique.items() if key], left_out)


def _items(text: str) -> Iterator[_Item]:
    """Each bullet, heading, table row or paragraph, with its wrapped lines joined."""
    lines = re.sub(r"(?<=\S) +(?=• )", "\n", text.replace("\ufeff", "")).expandtabs(4).splitlines()
    items: list[_Item] = []
    before = ""
    for raw in lines:
        raw = re.sub(r"^(?:\s*>)+ ?", "", raw)
        line, indent = raw.strip(), len(raw) - len(raw.lstrip())
        last = items[-1] if items else None
        if not line or _RULE.fullmatch(line):
            if line and before and last and (before.startswith("|") or not last.bulleted):
                last.heading, last.bulleted = True, False  # It is underlined, or heads a table.
            line = ""
        elif re.match(r"#+\s", line) or _BOLD.fullmatch(line):
            items.append(_Item(line.strip("# "), indent, heading=True))
        elif line.startswith("|"):
            cells = filter(None, map(str.strip, line.split("|")))
            items.append(_Item(": ".join(cells), indent, bulleted=True))
        elif bullet := _BULLET.match(line):
            depth = len(re.findall(r"\.\d", bullet[0]))  # 1.2 stands under 1.
            items.append(_Item(line[bullet.end() :], indent + depth, bulleted=True))
        elif last and _continues(last, before, line, indent):
            last.text += f" {line}"
        else:
            items.append(_Item(line, indent))
        before = line
    for item in items:
        item.text = _plain(item.text)
        yield item


def _continues(last: _Item, before: str, line: str, indent: int) -> bool:
    if last.heading or _TITLE.fullmatch(line) or _ELSEWHERE.fullmatch(line):
        return False
    if last.bulleted and indent > last.indent:
        return True
    unfinished = bool(before) and before[-1] not in ".!?:;"
    if last.bulleted:
        return (
            unfinished
            and not (line.endswith(":") and line[0].isupper())
            and (len(before) >= WRAPPED_AT or not line[0].isupper())
        )
    dangles = _DANGLING.search(before[-20:].rstrip(".;:"))
    wrapped = unfinished and len(before) >= WRAPPED_AT and " " in before
    return wrapped and (not line[0].isupper() or bool(dangles and dangles[0]))


def _plain(text: str) -> str:
    parts = _CODE.split(" ".join(text.split()))
    parts[::2] = [_EMPHASIS.sub(r"\2", _LINK.sub(r"\1", part)).replace("**", "") for part in parts[::2]]
    return "".join(parts).strip()


def _captioned(items: list[_Item]) -> Iterator[_Item]:
    """With no list, a heading over one paragraph names an exclusion, which the paragraph explains."""
    starts = [at for at, item in enumerate(items) if item.heading or not at]
    for start, end in pairwise([*starts, len(items)]):
        title, *rest = items[start:end]
        titled = _ANNOUNCES.search(title.text) or _skips(title.text) or _CATEGORY.fullmatch(title.text)
        if title.heading and len(rest) == 1 and rest[0].text.endswith(".") and not titled:
            yield _Item(f"{title.text.rstrip('.:')}. {rest[0].text}", title.indent)
        else:
            yield from items[start:end]


def _nested(items: list[_Item]) -> list[_Item]:
    """A bullet goes under a less indented one, or under a plain line that ends in a colon."""
    top: list[_Item] = []
    above: list[_Item] = []
    for item in items:
        while above and not (item.bulleted and (item.indent > above[-1].indent or not above[-1].bulleted)):
            above.pop()
        del above[5:]  # Deeper than any policy goes.
        (above[-1].below if above else top).append(item)
        if item.bulleted or (item.text.endswith(":") and not item.heading):
            above.append(item)
    return top


def _introduces(item: _Item) -> bool:
    if item.heading or _TITLE.fullmatch(item.text):
        return True
    if item.below:
        announces = _ANNOUNCES.search(item.text) or _INCLUDES.search(item.text) or _skips(item.text)
        return bool(announces) and not _is_exclusion(item)
    labels = any(each.fullmatch(item.text) for each in (_CATEGORY, _ELSEWHERE, _INCLUDES))
    return not item.bulleted and bool(labels or item.text.endswith(":") or _POINTS_ON.search(item.text))


def _is_exclusion(item: _Item) -> bool:
    """Whether what stands under it only narrows it, as in "DoS is out of scope, unless:"."""
    narrowed = item.bulleted and all(_QUALIFIES.match(each.text) for each in item.below)
    return narrowed or (bool(_EXCEPTS.search(item.text)) and not _POINTS_ON.search(item.text))


def _skips(text: str) -> bool:
    """Whether what stands under this title is anything but excluded."""
    return bool(_INCLUDES.search(text) or _ELSEWHERE.fullmatch(text)) and not _DENIES.search(text)


def _lets_in(sentence: str) -> bool:
    """As "Stored XSS is in scope" does. "Self-XSS, but stored XSS is in scope" begins by excluding."""
    clause = _CLAUSE_END.split(sentence, maxsplit=1)[0]
    return bool(_LETS_IN.search(clause)) and not _DENIES.search(clause)


def _sentences(item: _Item) -> list[str]:
    """An exception stays with its exclusion. By itself it would exclude the very thing that it lets in."""
    if not item.below:
        return [item.text]
    below = [sentence for each in item.below for sentence in _sentences(each)]
    if _EXCEPTS.search(item.text):
        return [f"{item.text} {'; '.join(each.rstrip('.;,') for each in below)}"]
    notes = [each.rstrip(".;,") for each in below if _QUALIFIES.match(each)]
    head, tail = item.text.rstrip(":. "), f" ({'; '.join(notes)})" if notes else ""
    kinds = [f"{head}: {each}" for each in below if not _QUALIFIES.match(each)]
    return [each + tail for each in kinds or [head]]


def _prose(paragraph: str) -> list[str]:
    sentences: list[str] = []
    for sentence in _SENTENCE_END.split(paragraph):
        if sentences and _QUALIFIES.match(sentence) and not _DENIES.search(sentence):
            sentences[-1] += f"{'' if sentences[-1][-1] in '.!' else ';'} {sentence}"
        else:
            sentences.append(sentence)
    return sentences


def short_name(sentence: str, most: int = SHORT_NAME) -> str:
    """Its first words, up to an aside. After a long lead-in, the words that follow that."""
    text = _BRACKETED.sub("", sentence.replace("`", ""))
    head, _, rest = text.partition(": ")
    if rest and len(text) > most:
        brief = len(head) <= most // 2 or _EXCEPTS.search(f"{head}:")
        text = text if brief else f"{short_name(head, most // 2).rstrip('…')}: {rest}"
    first = _ASIDE.split(text, maxsplit=1)[0]
    words = _OPENING.sub("", first, count=1) or first
    cut = textwrap.shorten(words, most, placeholder="", break_on_hyphens=False) or words[:most]
    # A name that is cut short says so, or it would seem to exclude more than its sentence does.
    name = f"{_DANGLING.sub('', cut)}…" if cut != words else cut.rstrip(" ,:.;")
    return name if identity(name) else identity(sentence)[:most]
