"""What a report says of the source: files, lines, names and quoted code.

A citation is *firm* when the report presents it as the project's code. Only a firm one can be marked as
missing; any other is shown if it is found, and dropped if it is not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from triage.evidence.trees.index import CODE_SUFFIXES

READ_LIMIT = 100_000
_FENCE = re.compile(r"[ \t>]{0,12}(`{3,}|~{3,})[ \t]*([^`\n]{0,200})$")
_HEADING = re.compile(r"\s{0,3}(#{1,6}\s*[^\n]{1,120}|\*\*[^\n]{1,80}\*\*:?|[A-Z][\w /&()-]{2,40}:)\s*$")
_OWN_TOPIC = re.compile(
    r"\bpocs?\b|proof.of.concept|exploit|reproduc|\brepro\b|\bsteps?\b|harness|attach|supporting|environment"
    r"|\bfix|patch|remed|mitigat|recommend|suggest|solution|propos|workaround",
    re.I,
)
_BODY_TOPIC = re.compile(r"summary|descript|detail|cause|analysis|vulnerab|affected|impact|location", re.I)


@dataclass(frozen=True)
class Block:
    text: str
    language: str | None
    """None for prose; empty for code whose fence names no language."""
    own: bool
    """It stands under a heading about the proof of concept or a proposed fix."""
    lead: str = ""
    """For code, the prose just before it."""


def blocks_of(body: str) -> Iterator[Block]:
    """Each line of prose, and each fenced block."""
    fence, language, own = "", "", False
    code: list[str] = []
    lead: list[str] = []
    for line in body[:READ_LIMIT].splitlines():
        mark = _FENCE.match(line)
        if fence and line.rstrip().endswith(fence):
            yield Block(
                "\n".join([*code, line.rstrip().rstrip(fence[0])]), language, own, "\n".join(lead[-2:])
            )
            fence, lead = "", []
        elif fence:
            code.append(line)
        elif mark:
            fence, language, code = mark[1], mark[2].strip().lower(), []
        elif line.strip():
            if _HEADING.match(line):
                # A small heading inside the proof of concept, such as "Server", does not end it.
                own = bool(_OWN_TOPIC.search(line)) or (own and not _BODY_TOPIC.search(line))
            lead.append(line)
            yield Block(line, None, own)
    if fence:
        yield Block("\n".join(code), language, own, "\n".join(lead[-2:]))


class Kind(StrEnum):
    FILE = "file"
    LINES = "lines"
    NAME = "name"
    SNIPPET = "snippet"


MOST = {Kind.FILE: 25, Kind.LINES: 25, Kind.NAME: 50, Kind.SNIPPET: 15}


@dataclass(frozen=True)
class Cited:
    kind: Kind
    text: str
    firm: bool
    first: int = 0
    last: int = 0

    @property
    def label(self) -> str:
        if self.kind == Kind.LINES:
            return f"{self.text}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")
        return "quoted code" if self.kind == Kind.SNIPPET else self.text


_SUFFIXES = f"{CODE_SUFFIXES}|cmake|md|yml|yaml|toml"
_PATH = re.compile(
    rf"(?<![\w./+@-])(/?(?:[\w.+@-]{{1,80}}/){{0,20}}\w[\w.+-]{{0,80}}\.(?:{_SUFFIXES}))(?![\w(/]|\.\w)"
    r"(?:(?::L?|#L|`?,? \(?(?:(?:at|on|around|near) )?(?:[Ll]ines?:? ~?|L))"
    r"(\d{1,7})(?: ?[-–] ?L?(\d{1,7}))?)?"
)
_ADDRESS = re.compile(r"https?://[^\s<>)\]`]{1,2000}")
_BROWSED = re.compile(r"/(?:blob|blame)/[^/]+/(.+)")
_CALL = re.compile(r"(?<![\w$])(\w{0,80}(?:\.|->|::))?([A-Za-z_]\w{3,80})(?:\(\)|\((?=[^\n`]{0,200}`))", re.A)
_QUOTED = re.compile(r"`([A-Za-z_]\w{3,80})`( function\b)?|\bfunction `?([A-Za-z_]\w{3,80})", re.A)
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|[a-z][A-Z]")
_WORD = re.compile(r"\w+")
_NOT_THEIRS = re.compile(
    r"\b(should|could|consider|instead|propos|suggest|recommend|introduc|e\.g\.|such as|for example"
    r"|hypothetic|attach|poc\b|proof.of.concept|harness|exploit\b|my |our |i wrote|there is no"
    r"|does not (have|exist))",
    re.I,
)
_OWN_NAME = re.compile(
    r"poc|exploit|repro|attack|evil|malicious|payload|harness|fuzz|demo|test|example", re.I
)
_PROGRAM = re.compile(
    r"\bmain\s*\(|^#!|__main__|^[ \t]{0,20}(\$ |gcc |clang |python3? |import [\w, ]+$)", re.M
)
_LOG = re.compile(
    r"^[ \t]{0,20}(#\d+ +0x|==\d+==|[<>*] [A-Z]|(GET|POST|HTTP/\d)\S* |Traceback|\(gdb\))", re.M
)
_CODE_LINE = re.compile(
    r"[;{][ \t]{0,80}(/[/*].{0,200})?$|^[ \t]{0,80}(def|func|if|for|return|class)\b", re.M
)
_NOT_SOURCE = frozenset(
    [
        "bash",
        "sh",
        "shell",
        "zsh",
        "console",
        "text",
        "txt",
        "http",
        "json",
        "log",
        "powershell",
        "dockerfile",
    ]
)
_PRESENTED = re.compile(r"(vulnerable|affected|relevant|offending|source) (code|function|line|snippet)", re.I)
_RETOLD = re.compile(r"simplif|pseudo|concept|paraphras|roughly|equivalent|abridg|condens|essentially", re.I)


def citations_in(title: str, body: str) -> list[Cited]:
    blocks = [Block(title[:1000], None, own=False), *blocks_of(body)]
    own_words: set[str] = set()
    cited: dict[tuple[Kind, str, int, int], Cited] = {}
    for block in blocks:
        quoted = None if block.language is None else _snippet(block)
        if block.language is not None and not (quoted and quoted.firm):
            own_words.update(_WORD.findall(block.text))
        for item in filter(None, [quoted, *_paths(block), *_names(block)]):
            key = (item.kind, item.text, item.first, item.last)
            if item.firm or key not in cited:
                cited[key] = item
    kept: list[Cited] = []
    for kind, most in MOST.items():
        items = [_disown(item, own_words) for item in cited.values() if item.kind == kind]
        kept += sorted(items, key=lambda item: not item.firm)[:most]
    return kept


def _disown(item: Cited, own_words: set[str]) -> Cited:
    """A name or a bare file name that the reporter's own code or output uses is theirs."""
    if item.kind == Kind.SNIPPET:
        return item
    stem = item.text.partition(".")[0]
    return replace(item, firm=False) if stem in own_words or _OWN_NAME.search(item.text) else item


def _asserts(block: Block) -> bool:
    prose = block.language is None and not _LOG.match(block.text)
    return prose and not block.own and not _NOT_THEIRS.search(block.text)


def _paths(block: Block) -> Iterator[Cited]:
    """A link into a repository names a path too, though perhaps another project's."""
    browsed = (_BROWSED.search(address) for address in _ADDRESS.findall(block.text))
    texts = {
        " ".join(link[1] for link in browsed if link): False,
        _ADDRESS.sub(" ", block.text): _asserts(block),
    }
    for text, firm in texts.items():
        for path, first, last in _PATH.findall(text):
            if "/" not in path and _OWN_NAME.search(path):
                continue
            start, end = int(first or 0), int(last or first or 0)
            yield Cited(
                Kind.LINES if start else Kind.FILE, path.removeprefix("./"), firm, start, max(start, end)
            )


def _names(block: Block) -> Iterator[Cited]:
    """Only a function is firm: another name may be a parameter, a header or an option."""
    if block.language is not None:
        return
    firm, text = _asserts(block), _ADDRESS.sub(" ", block.text)
    for receiver, name in _CALL.findall(text):
        # A method of a variable, or of a module such as `os`, is as likely to be a library's.
        theirs = not receiver or (receiver[0].isupper() and _COMPOUND.search(receiver))
        yield Cited(Kind.NAME, name, bool(firm and theirs and _COMPOUND.search(name)))
    for quoted, is_function, introduced in _QUOTED.findall(text):
        if _COMPOUND.search(quoted or introduced):
            yield Cited(Kind.NAME, quoted or introduced, firm and bool(is_function or introduced))


def _snippet(block: Block) -> Cited | None:
    text = block.text.strip("\n")
    if block.language in {"diff", "patch"} or re.search(r"^@@ .{0,80}@@", text, re.M):
        before = [line[1:] for line in text.splitlines() if line[:1] in "- " and not line.startswith("---")]
        return Cited(Kind.SNIPPET, "\n".join(before), firm=False)
    if block.language in _NOT_SOURCE or _PROGRAM.search(text) or _LOG.search(text):
        return None
    introduction = "\n".join([block.lead[-600:], *text.splitlines()[:1]])[:1000]
    presented = _PRESENTED.search(introduction) or _PATH.search(introduction)
    doubtful = block.own or _NOT_THEIRS.search(introduction) or _RETOLD.search(introduction)
    return Cited(Kind.SNIPPET, text, bool(presented and not doubtful and _CODE_LINE.search(text)))
