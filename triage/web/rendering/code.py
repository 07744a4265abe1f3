"""Syntax highlighting that cannot lose a character or be made to run long."""

from functools import cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, String, _TokenType

# Lexers are regular expressions, and some take quadratic time or worse. So a report chooses only among
# these few, and each is given a short run of short lines at a time.
LANGUAGES = {
    "bash": "bash sh shell zsh console curl",
    "css": "css",
    "diff": "diff patch",
    "go": "go golang",
    "graphql": "graphql gql",
    "html": "html xml svg",
    "javascript": "javascript js jsx typescript ts tsx java kotlin csharp cs swift c cpp c++ h",
    "json": "json",
    "php": "php",
    "python": "python py python3 vyper",
    "ruby": "ruby rb",
    "rust": "rust rs move cairo",
    "solidity": "solidity sol",
    "sql": "sql",
    "yaml": "yaml yml",
}
LEXER_NAMES = {alias: name for name, aliases in LANGUAGES.items() for alias in aliases.split()}
LONGEST_LINE = 400
LINES_AT_A_TIME = 40
STYLES = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (String, "string"),
    (Number, "number"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Builtin, "name"),
    (Name.Tag, "name"),
    (Generic.Inserted, "added"),
    (Generic.Deleted, "removed"),
)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, startinline=True)


@cache
def _style(token: _TokenType) -> str | None:
    return next((style for family, style in STYLES if token[: len(family)] == family), None)


def highlight(code: str, language: str) -> str:
    """The code as HTML, coloured if its language is known."""
    name = LEXER_NAMES.get(language.lower())
    if name is None:
        return escape(code)
    lines = code.splitlines(keepends=True)
    runs = (lines[start : start + LINES_AT_A_TIME] for start in range(0, len(lines), LINES_AT_A_TIME))
    return "".join(_colour(run, _lexer(name)) for run in runs)


def _colour(lines: list[str], lexer: Lexer) -> str:
    code = "".join(lines)
    if max(map(len, lines)) > LONGEST_LINE:
        return escape(code)
    pieces = [(_style(token), text) for _, token, text in lexer.get_tokens_unprocessed(code)]
    if "".join(text for _, text in pieces) != code:
        return escape(code)
    return "".join(
        f'<span class="code-{style}">{escape(text)}</span>' if style else escape(text)
        for style, text in pieces
    )
