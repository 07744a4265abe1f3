"""Plain text: spelling out what cannot be seen, and marking given strings."""

import re
from collections.abc import Iterable
from html import escape

from django.utils.safestring import SafeString, mark_safe

# Controls, bidi overrides, zero-width and filler characters, surrogates, variation selectors and tags.
# The emoji selector is left alone straight after a symbol, where all it does is colour that symbol.
INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    r"|(?<![\u2190-\u2bff\U0001f000-\U0001faff])\ufe0f"
)
MOST_TERMS = 100
LONGEST_TERM = 200
MARKED_LENGTH = 50_000  # The rest of a longer text is shown without marks.


def reveal(text: str) -> str:
    """Replace each character that is invisible, or that reorders its neighbours, with its code point."""
    return INVISIBLE.sub(lambda match: f"⟦U+{ord(match[0]):04X}⟧", text)


def render_plain(text: str) -> SafeString:
    return mark_safe(f"<pre>\n{escape(reveal(text))}</pre>")


def mark(text: str, shared: Iterable[str], differing: Iterable[str] = ()) -> SafeString:
    """Escape `text`, marking the terms that it shares with another and those that set it apart."""
    text = reveal(text)
    kinds = {reveal(term).lower(): "differs" for term in differing} | {
        reveal(term).lower(): "shared" for term in shared
    }
    terms = [term for term in kinds if term.strip() and len(term) <= LONGEST_TERM][-MOST_TERMS:]
    if not terms:
        return mark_safe(escape(text))
    terms.sort(key=len, reverse=True)
    pattern = re.compile("|".join(f"({_whole(term)})" for term in terms), re.IGNORECASE)
    parts, position = [], 0
    for match in pattern.finditer(text, 0, MARKED_LENGTH):
        kind = kinds[terms[(match.lastindex or 1) - 1]]
        parts += [escape(text[position : match.start()]), f'<mark class="{kind}">{escape(match[0])}</mark>']
        position = match.end()
    return mark_safe("".join(parts) + escape(text[position:]))


def _whole(term: str) -> str:
    """A pattern for the term that does not match inside a longer word, and lets a phrase wrap."""
    before = r"(?<![^\W_])" if term[0].isalnum() else ""
    after = r"(?![^\W_])" if term[-1].isalnum() else ""
    return before + r"\s{1,20}".join(map(re.escape, term.split())) + after
