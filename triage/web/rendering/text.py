"""Plain text: spelling out what cannot be seen, and marking given strings."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape

from django.utils.safestring import SafeString, mark_safe

# Controls, bidi overrides, zero-width and filler characters, surrogates, variation selectors and tags.
# The emoji selector is left alone straight after a symbol, where all it does is colour that symbol.
INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    r"|(?<![\u2190-\u2bff\U0001f000-\U0001faff])\ufe0f"
)
TAG = re.compile(r"(<[^<>]*>)")
SIGNS = re.compile(r"[`*#|\n]")
MOST_TERMS = 200
LONGEST_TERM = 400
SHORTEST_PIECE = 12
MARKED_LENGTH = 50_000  # The rest of a longer text is shown without marks.


def reveal(text: str) -> str:
    """Replace each character that is invisible, or that reorders its neighbours, with its code point."""
    return INVISIBLE.sub(lambda match: f"⟦U+{ord(match[0]):04X}⟧", text)


def render_plain(text: str) -> SafeString:
    return mark_safe(f"<pre>\n{escape(reveal(text))}</pre>")


class Marker:
    """Marks the terms that a report shares with another, and those that set it apart."""

    def __init__(self, shared: Iterable[str], differing: Iterable[str] = ()) -> None:
        kinds = dict.fromkeys(_pieces(differing), "differs") | dict.fromkeys(_pieces(shared), "shared")
        terms = [term for term in kinds if term.strip() and len(term) <= LONGEST_TERM][-MOST_TERMS:]
        terms.sort(key=len, reverse=True)
        self._kinds = [kinds[term] for term in terms]
        self._pattern = re.compile("|".join(f"({_whole(term)})" for term in terms) or "(?!)", re.IGNORECASE)

    def html(self, html: SafeString) -> SafeString:
        """Rendered text. Only what lies between its tags is touched."""
        pieces, budget = TAG.split(html), MARKED_LENGTH
        for index in range(0, len(pieces), 2):
            if pieces[index] and budget > 0:
                text = unescape(pieces[index])
                pieces[index] = self._marked(text, budget)
                budget -= len(text)
        return mark_safe("".join(pieces))

    def _marked(self, text: str, limit: int) -> str:
        parts, position = [], 0
        for match in self._pattern.finditer(text, 0, limit):
            kind = self._kinds[(match.lastindex or 1) - 1]
            parts += [
                escape(text[position : match.start()]),
                f'<mark class="{kind}">{escape(match[0])}</mark>',
            ]
            position = match.end()
        return "".join(parts) + escape(text[position:])


def _pieces(terms: Iterable[str]) -> Iterator[str]:
    """Each term, and its longer stretches between Markdown's signs, where rendering will cut it."""
    for term in (reveal(term).lower() for term in terms):
        yield term
        yield from (piece for piece in map(str.strip, SIGNS.split(term)) if len(piece) >= SHORTEST_PIECE)


def _whole(term: str) -> str:
    """A pattern for the term that does not match inside a longer word, and lets a phrase wrap."""
    before = r"(?<![^\W_])" if term[0].isalnum() else ""
    after = r"(?![^\W_])" if term[-1].isalnum() else ""
    return before + r"\s{1,20}".join(map(re.escape, term.split())) + after
