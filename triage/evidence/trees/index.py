"""A tree's index: one SQLite file with its text, its words, and every line that its history removed.

It is a cache, and is built in slices that can each be interrupted. Checks read this file and never the
tree, so no path in a report can reach the file system.
"""

import json
import re
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from triage.evidence.trees.sources import Clone, Folder, is_clone

FILES_AT_A_TIME = 250
COMMITS_AT_A_TIME = 50
_WORDS = """USING fts5(text, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'")"""
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS state (revision TEXT, whole_history INTEGER);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, name TEXT, stamp TEXT, done INTEGER DEFAULT 0, length INTEGER);
CREATE INDEX IF NOT EXISTS files_by_name ON files (name);
CREATE INDEX IF NOT EXISTS files_pending ON files (id) WHERE NOT done;
CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text BLOB);
CREATE TABLE IF NOT EXISTS commits (
    id TEXT PRIMARY KEY, place INTEGER, parent TEXT, day TEXT, subject TEXT, done INTEGER);
CREATE INDEX IF NOT EXISTS commits_pending ON commits (place) WHERE NOT done;
CREATE TABLE IF NOT EXISTS removals (
    id INTEGER PRIMARY KEY AUTOINCREMENT, commit_id TEXT, path TEXT, name TEXT, shrank_by INTEGER,
    numbers TEXT, text BLOB);
CREATE INDEX IF NOT EXISTS removals_by_name ON removals (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words {_WORDS};
CREATE VIRTUAL TABLE IF NOT EXISTS definitions {_WORDS};
CREATE VIRTUAL TABLE IF NOT EXISTS removed_words {_WORDS};
"""
# A guess for any language, which only chooses the lines to show: a call-like name on a line that is not
# indented and is no prototype, or a name after a word that defines one.
DEFINITION = re.compile(
    r"\n(?:(?:[A-Za-z_][\w \t*&:<>]{0,100}?[ *&:])?(\w+)\((?![^\n]{0,200};)"
    r"|[ \t]{0,16}(?:(?:pub|async|export|static|public|private) ){0,2}"
    r"(?:def|func|function|fn|class|#define) (?:\([^)\n]{0,80}\) )?(\w+))"
)
CODE_SUFFIXES = (
    "c|h|cc|cpp|cxx|hpp|hh|m|mm|S|go|rs|py|rb|erb|php|js|jsx|mjs|ts|tsx|vue|java|kt|scala|cs|swift|sol|vy|move"
    "|pl|pm|lua|ex|exs|erl|zig|sh|sql|proto"
)
_CODE = re.compile(rf"\.({CODE_SUFFIXES})$")
_ASIDE = re.compile(r"(^|/)(docs?|tests?|examples?)/")
_SECRET = re.compile(r"(^|/)\.env(\.|$)|\.(pem|key|p12)$")


@dataclass(frozen=True)
class Progress:
    revision: str
    files: int
    files_left: int
    commits: int
    commits_left: int
    whole_history: bool

    @property
    def done(self) -> bool:
        return not (self.files_left or self.commits_left)

    @property
    def has_history(self) -> bool:
        """Whether what is absent here can be said never to have existed."""
        return self.whole_history and self.commits > 1 and not self.commits_left


def progress_of(db: sqlite3.Connection) -> Progress | None:
    counts = ", ".join(
        f"(SELECT count(*) FROM {table}), (SELECT count(*) FROM {table} WHERE NOT done)"
        for table in ("files", "commits")
    )
    row = db.execute(f"SELECT revision, {counts}, whole_history FROM state").fetchone()
    return Progress(*row) if row else None


def is_code(path: str) -> bool:
    return bool(_CODE.search(path)) and not _ASIDE.search(path)


def unpacked(text: bytes) -> str:
    return zlib.decompress(text).decode(errors="replace")


def index_build(
    file: Path, root: Path, ref: str = "", *, seconds: float, keep: Callable[[], bool] = lambda: True
) -> Progress:
    """Bring the index closer to the tree for about `seconds`: its files, then its history, newest first."""
    source = Clone(root, ref) if is_clone(root) else Folder(root)
    deadline = time.monotonic() + seconds
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file, timeout=60)) as db:
        db.executescript(_SCHEMA)
        if db.execute("SELECT revision FROM state").fetchone() != (source.revision,):
            with db:
                db.execute("BEGIN IMMEDIATE")
                _survey(db, source)
        while keep():
            with db:
                db.execute("BEGIN IMMEDIATE")
                more = _read_files(db, source) or (isinstance(source, Clone) and _read_history(db, source))
            if not more or time.monotonic() > deadline:
                break
        progress = progress_of(db)
    assert progress is not None
    return progress


def index_delete(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def _survey(db: sqlite3.Connection, source: Folder | Clone) -> None:
    """Forget what has changed, and list what is to be read."""
    files = source.files()
    for pk, path, stamp in db.execute("SELECT id, path, stamp FROM files").fetchall():
        if files.get(path) != stamp:
            for (text,) in db.execute("DELETE FROM texts WHERE id = ? RETURNING text", (pk,)).fetchall():
                _post(db, pk, unpacked(text), command="delete")
            db.execute("DELETE FROM files WHERE id = ?", (pk,))
    # Look-ups stop after a few files, in the order of their ids, so the product's own code goes first.
    rows = ((path, _name(path), files[path]) for path in sorted(files, key=lambda p: (not is_code(p), p)))
    db.executemany("INSERT OR IGNORE INTO files (path, name, stamp) VALUES (?, ?, ?)", rows)

    read = set(db.execute("SELECT id, parent FROM commits WHERE done"))
    db.execute("DELETE FROM commits")
    parent = ""
    for place, (commit, day, subject) in enumerate(source.commits()):
        done = not parent or (commit, parent) in read
        db.execute(
            "INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?)", (commit, place, parent, day, subject, done)
        )
        parent = commit
    # Their words stay behind harmlessly, since the id of a removal is never used twice.
    db.execute("DELETE FROM removals WHERE commit_id NOT IN (SELECT id FROM commits WHERE done)")
    db.execute("DELETE FROM state")
    db.execute("INSERT INTO state VALUES (?, ?)", (source.revision, source.whole_history))


def _post(db: sqlite3.Connection, pk: int, text: str, command: str | None = None) -> None:
    defined = " ".join(first or second for first, second in DEFINITION.findall(f"\n{text}"))
    for table, words in (("words", text), ("definitions", defined)):
        db.execute(f"INSERT INTO {table} ({table}, rowid, text) VALUES (?, ?, ?)", (command, pk, words))


def _read_files(db: sqlite3.Connection, source: Folder | Clone) -> bool:
    rows = db.execute(
        "SELECT id, path, stamp FROM files WHERE NOT done LIMIT ?", (FILES_AT_A_TIME,)
    ).fetchall()
    for (pk, path, _), data in zip(rows, source.read([row[1:] for row in rows]), strict=True):
        length = None
        if data is not None and b"\0" not in data and not _SECRET.search(path):
            length = data.count(b"\n") + (not data.endswith(b"\n"))
            db.execute("INSERT INTO texts VALUES (?, ?)", (pk, zlib.compress(data, 1)))
            _post(db, pk, data.decode(errors="replace"))
        db.execute("UPDATE files SET done = 1, length = ? WHERE id = ?", (length, pk))
    return bool(rows)


def _read_history(db: sqlite3.Connection, clone: Clone) -> bool:
    pending = "SELECT id, parent FROM commits WHERE NOT done ORDER BY place DESC LIMIT ?"
    steps = db.execute(pending, (COMMITS_AT_A_TIME,)).fetchall()
    for removal in clone.removals(steps) if steps else ():
        data = b"" if _SECRET.search(removal.path) else b"\n".join(removal.lines).replace(b"\0", b" ")
        row = (removal.commit, removal.path, _name(removal.path), removal.shrank_by)
        pk = db.execute(
            "INSERT INTO removals VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (*row, json.dumps(removal.numbers, separators=(",", ":")), zlib.compress(data, 1)),
        ).lastrowid
        db.execute(
            "INSERT INTO removed_words (rowid, text) VALUES (?, ?)", (pk, data.decode(errors="replace"))
        )
    db.executemany("UPDATE commits SET done = 1 WHERE id = ?", [step[:1] for step in steps])
    return bool(steps)
