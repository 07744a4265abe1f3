"""Looking a report's citations up in a tree."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Keyword, Name

from triage.evidence.citing import Cited, Kind
from triage.evidence.trees.index import DEFINITION, is_code
from triage.evidence.trees.lookup import Passage, Tree, squeezed

CONTEXT = 3
MOST_SHOWN = 30
LINE_LIMIT = 240
MOST_QUOTED = 40
MOST_PLACES = 50
LINES_SEARCHED = 6
_PROSE = re.compile(r"(\.(md|txt|rst|\d)|(^|/)[A-Z.-]+)$")
_DECORATION = re.compile(r"^\s*L?\d+\s*[:|]?\s|/\*.*|(?<!:)//.*|\s#\s.*|<[-=]{2,}.*|←.*|^\s*[*#] .*|\.\.\.|…")

# Names that belong to a language, an operating system or a common library, and so to no project's tree.
_FAMILIES = re.compile(
    r"_|(pthread|posix|sem|shm|mq|epoll|inet|clock|timer|sched|aio|atomic|va|if|gai|mtx|thrd|copy|explicit"
    r"|aligned|unique|shared|make|static|dynamic|reinterpret|const|SSL|EVP|BIO|X509|ASN1|ERR|RAND|OPENSSL"
    r"|mysqli?)_"
    r"|\w+_(s|r|l|chk|unlocked)$"
    r"|(Create|Open|Close|Read|Write|Load|Get|Set|Virtual|Heap|Nt|Rtl|Reg|WSA|Crypt|Cert|Shell)[A-Z]\w+$"
)
_OTHERS = """
    addEventListener appendChild check_output createElement execFile execSync getElementById
    getParameter hasOwnProperty literal_eval parseInt parse_qs postMessage querySelector readFile
    readFileSync readObject safe_load secure_getenv setAttribute setInterval setTimeout spawnSync
    structuredClone toString writeFile writeFileSync
"""
_HEADERS = """
    assert ctype errno fcntl float inttypes limits locale math netdb poll pthread setjmp signal socket
    stdarg stdbool stddef stdint stdio stdlib string strings time types unistd wchar windows winsock2
"""


class Status(StrEnum):
    FOUND = "found"
    OLDER = "older"
    ABSENT = "absent"
    """Not in this revision, of a tree whose history is not known."""
    MISSING = "missing"


@dataclass(frozen=True)
class Verdict:
    cited: Cited
    status: Status
    path: str = ""
    note: str = ""
    excerpt: list[tuple[int, str, bool]] = field(default_factory=list)
    """The real code: each line's number, its text, and whether it is what was cited."""


def verify(citations: Iterable[Cited], tree: Tree) -> list[Verdict]:
    verdicts: list[Verdict] = []
    near: list[Passage] = []
    for cited in citations:
        if cited.kind == Kind.NAME:
            verdict = _name(cited, tree, near)
        elif cited.kind == Kind.SNIPPET:
            verdict = _snippet(cited, tree, near)
        else:
            verdict = _file(cited, tree, near)
        if verdict:
            verdicts.append(verdict)
    tree.forget()
    with_lines = {verdict.path for verdict in verdicts if verdict.cited.kind == Kind.LINES} - {""}
    return [
        verdict for verdict in verdicts if verdict.cited.kind != Kind.FILE or verdict.path not in with_lines
    ]


def _lacking(
    cited: Cited, tree: Tree, *, excused: bool = False, path: str = "", note: str = ""
) -> Verdict | None:
    if excused or not cited.firm:
        return None
    return Verdict(cited, Status.MISSING if tree.progress.has_history else Status.ABSENT, path, note)


def _seen(cited: Cited, where: Passage, hits: Collection[int] = (), note: str = "") -> Verdict:
    """`hits` are indexes into the passage's lines."""
    shown = range(max(min(hits) - CONTEXT, 0), min(max(hits) + 2 * CONTEXT, len(where.lines))) if hits else ()
    excerpt = [
        (where.numbers[i], where.lines[i][:LINE_LIMIT].rstrip(), i in hits) for i in shown[:MOST_SHOWN]
    ]
    if where.commit:
        note = f"{note} Changed on {where.day} by {where.commit[:10]}: {where.subject}".strip()
    return Verdict(cited, Status.OLDER if where.commit else Status.FOUND, where.path, note, excerpt)


def _likeness(cited: str, path: str) -> int:
    """How many parts the two paths share at their ends."""
    pairs = zip(cited.lower().split("/")[::-1], path.lower().split("/")[::-1], strict=False)
    return next((i for i, (a, b) in enumerate(pairs) if a != b), min(cited.count("/"), path.count("/")) + 1)


def _file(cited: Cited, tree: Tree, near: list[Passage]) -> Verdict | None:
    folder, _, name = cited.text.rpartition("/")
    files = tree.files_named(name)
    best = max((_likeness(cited.text, file.path) for file in files), default=0)
    files = sorted(
        (file for file in files if _likeness(cited.text, file.path) == best),
        key=lambda file: ((file.length or 0) < cited.first, file.path.count("/")),
    )
    ours = tree.has_folder(folder.partition("/")[0])
    exact = bool(files) and best > min(cited.text.count("/"), files[0].path.count("/"))
    if exact and (files[0].length is None or cited.first <= files[0].length):
        near.append(files[0])
        return _lines(cited, files[0])
    changes = tree.changes_named(name)
    if exact:
        return _beyond_the_end(cited, tree, files[0], changes)
    gone = [
        old
        for old in changes
        if _likeness(cited.text, old.path) > min(folder.count("/") + bool(folder), old.path.count("/"))
    ]
    if gone:
        return _seen(cited, gone[0], note=f"There is now a {files[0].path}." if files else "")
    if files and ours:
        return _seen(cited, files[0], note="It is in another folder.")
    if files or not cited.firm:
        return None
    # An absolute path is on the reporter's machine, and a language that the tree lacks is another project's.
    akin = not cited.text.startswith("/") and is_code(cited.text) and tree.has_suffix(name.rpartition(".")[2])
    return _lacking(cited, tree, excused=not (ours or akin) or is_standard_file(cited.text))


def _lines(cited: Cited, file: Passage) -> Verdict:
    if not (cited.first and file.length):
        return _seen(cited, file)
    hits = range(cited.first - 1, min(cited.last, file.length))
    return _seen(
        cited, file, hits, f"The file ends at line {file.length}." if cited.last > file.length else ""
    )


def _beyond_the_end(cited: Cited, tree: Tree, file: Passage, changes: list[Passage]) -> Verdict | None:
    length, note = file.length or 0, f"The file has {file.length} lines."
    for change in changes:
        if change.path == file.path:
            length += change.length or 0
            if length >= cited.first:
                return _seen(cited, change, note=f"{note} It had {length}.")
    return _lacking(cited, tree, path=file.path, note=note)


def _name(cited: Cited, tree: Tree, near: list[Passage]) -> Verdict | None:
    name = cited.text
    defining = tree.files_with(name, 20, defining=True)
    if not defining and not cited.firm and name.isalpha() and name.islower():
        return None  # A library's function, which the tree merely calls.
    places = [file for file in defining if is_code(file.path)] or tree.files_with(name, MOST_PLACES)
    if len(places) < MOST_PLACES and all(_PROSE.search(place.path) for place in places):
        # Release notes go on naming a function after it is gone.
        removed = [old for old in tree.removals_with(name, MOST_PLACES) if not places or is_code(old.path)]
        places = removed or places
    if not places:
        return _lacking(cited, tree, excused=cited.firm and is_standard_name(name))
    where = min(places, key=lambda place: (place not in near, not is_code(place.path)))
    word = re.compile(rf"{name}\b(?<!\w{name})", re.I | re.A)
    hits = [i for i, line in enumerate(where.lines) if name.lower() in line.lower() and word.search(line)]
    defined = (i for i in hits if (m := DEFINITION.match(f"\n{where.lines[i]}")) and name in m.groups())
    note = "Only a document mentions it." if _PROSE.search(where.path) else ""
    return _seen(cited, where, [next(defined, hits[0])] if hits else [], note)


def _telling_lines(text: str) -> dict[str, str]:
    """The lines that could identify a quotation, without numbers and comments, by their squeezed form."""
    lines = (_DECORATION.sub("", line[:LINE_LIMIT]) for line in text.splitlines()[: 5 * MOST_QUOTED])
    telling = {key: line for line in lines if len(key := squeezed(line).strip("{};")) >= 10}
    return dict(list(telling.items())[:MOST_QUOTED])


def _best(places: Iterable[Passage], keys: Collection[str]) -> tuple[Passage | None, set[str]]:
    """The place with most of the lines, and the lines that any of them has: a quotation may span files."""
    likely = [place for place, _ in Counter(places).most_common(6)]
    has = {place: {key for key in keys if key in place.squeezed} for place in likely}
    return max(has, key=lambda place: len(has[place]), default=None), set().union(*has.values())


def _snippet(cited: Cited, tree: Tree, near: list[Passage]) -> Verdict | None:
    lines = _telling_lines(cited.text)
    longest = sorted(lines, key=len, reverse=True)
    places = [file for key in longest[:LINES_SEARCHED] for file in tree.files_with(lines[key], 30)]
    file, present = _best([*near, *near, *places], lines)
    rest = [key for key in longest if key not in present]
    removals = [old for key in rest[:LINES_SEARCHED] for old in tree.removals_with(lines[key], 30)]
    if file and len(present) * 2 >= len(lines):
        removals = [old for old in removals if old.path == file.path]
    removal, removed = _best(removals, rest)
    where, keys = (removal, removed) if removed else (file, present)
    known = len(present) + len(removed)
    if where is None or not known:
        return _lacking(cited, tree, excused=len(lines) < 3)
    if not cited.firm and (known < 2 or known * 2 < len(lines)):
        return None
    note = (
        ""
        if len(present) == len(lines)
        else f"{len(present)} of its {len(lines)} distinctive lines are in this revision."
    )
    return _seen(cited, where, _densest(where, keys), note)


def _densest(where: Passage, keys: Collection[str]) -> list[int]:
    """The quoted lines, in the part of the file that has most of them."""
    hits = {
        i: key
        for i, line in enumerate(map(squeezed, where.lines))
        if len(line) >= 10
        for key in keys
        if key in line
    }
    starts = list(hits)[:200]
    windows = ([i for i in starts if start <= i < start + MOST_SHOWN] for start in starts)
    return max(windows, key=lambda window: len({hits[i] for i in window}), default=[])


@cache
def _lexers() -> list[Lexer]:
    names = ("python", "php", "javascript", "ruby", "perl", "go", "rust", "solidity")
    return [get_lexer_by_name(name, startinline=True) for name in names]


def is_standard_name(name: str) -> bool:
    """Names of one word, such as `strlcpy`, are never counted as missing, and so need no list."""
    if name in _OTHERS.split() or _FAMILIES.match(name):
        return True
    firsts = (next(iter(lexer.get_tokens(f"{name}()"))) for lexer in _lexers())
    return any(text == name and token in (Name.Builtin, Keyword) for token, text in firsts)


def is_standard_file(path: str) -> bool:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    if re.fullmatch(r"[A-Z][a-z]+\.js", path):
        return True  # Node.js, Vue.js and the like are products.
    return stem in {"h": _HEADERS.split(), "py": sys.stdlib_module_names}.get(suffix, ())
