"""Reading a tree's index."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from triage.evidence.trees.index import Progress, progress_of, unpacked

MOST_WORDS = 12
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]+")
_FILES = "SELECT f.id, f.path, f.length FROM files f"
_REMOVALS = """
    SELECT r.id, r.path, r.shrank_by, c.id, c.day, c.subject
    FROM removals r JOIN commits c ON c.id = r.commit_id
"""


def squeezed(text: str) -> str:
    return "".join(text.split())


@dataclass(unsafe_hash=True)
class Passage:
    """A file of the indexed revision or, with a `commit`, the lines that this commit removed from one."""

    db: sqlite3.Connection = field(compare=False)
    id: int
    path: str
    length: int | None
    """A file's number of lines, if it is text. For a removal, by how many lines the file shrank."""
    commit: str = ""
    day: str = ""
    subject: str = ""

    @cached_property
    def text(self) -> str:
        table = "removals" if self.commit else "texts"
        row = self.db.execute(f"SELECT text FROM {table} WHERE id = ?", (self.id,)).fetchone()
        return unpacked(row[0]) if row else ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def squeezed(self) -> str:
        return squeezed(self.text)

    @cached_property
    def numbers(self) -> Sequence[int]:
        """The number that each of `lines` has, or had, in the file."""
        if not self.commit:
            return range(1, len(self.lines) + 1)
        stored = self.db.execute("SELECT numbers FROM removals WHERE id = ?", (self.id,)).fetchone()
        return list(json.loads(stored[0]))


class Tree:
    """One unchanging view of an index. It keeps what it has read, so use one for a few reports only."""

    def __init__(self, db: sqlite3.Connection, progress: Progress) -> None:
        self.db, self.progress = db, progress
        self._read: dict[Passage, Passage] = {}

    def _passages(self, query: str, *values: object) -> list[Passage]:
        fresh = (Passage(self.db, *row) for row in self.db.execute(query, values))
        return [self._read.setdefault(passage, passage) for passage in fresh]

    def forget(self) -> None:
        self._read.clear()

    def files_named(self, name: str) -> list[Passage]:
        return self._passages(f"{_FILES} WHERE name = ? LIMIT 5000", name.lower())

    def changes_named(self, name: str) -> list[Passage]:
        """Every change to a file of that name, newest first."""
        return self._passages(f"{_REMOVALS} WHERE name = ? ORDER BY c.place DESC LIMIT 5000", name.lower())

    def has_folder(self, folder: str) -> bool:
        below = "SELECT 1 FROM files WHERE path > ? AND path < ? LIMIT 1"
        return self.db.execute(below, (f"{folder}/", f"{folder}0")).fetchone() is not None

    def has_suffix(self, suffix: str) -> bool:
        named = "SELECT 1 FROM files WHERE name GLOB ? LIMIT 1"
        return self.db.execute(named, (f"*.{suffix.lower()}",)).fetchone() is not None

    def files_with(self, text: str, limit: int, *, defining: bool = False) -> list[Passage]:
        """Files that have all the words of `text`, in any case and order."""
        return self._having(_FILES, "f", "definitions" if defining else "words", text, limit)

    def removals_with(self, text: str, limit: int) -> list[Passage]:
        removals = self._having(_REMOVALS, "r", "removed_words", text, limit)
        return sorted(removals, key=lambda removal: removal.day, reverse=True)

    def _having(self, rows: str, alias: str, table: str, text: str, limit: int) -> list[Passage]:
        words = sorted(dict.fromkeys(_WORD.findall(text)), key=len, reverse=True)[:MOST_WORDS]
        if not words:
            return []
        query = f"{rows} JOIN {table} ON {table}.rowid = {alias}.id WHERE {table} MATCH ? LIMIT ?"
        return self._passages(query, " ".join(f'"{word}"' for word in words), limit)


@contextmanager
def open_tree(file: Path) -> Iterator[Tree | None]:
    """None unless this host has an index with all of one revision's files in it."""
    if not file.exists():
        yield None
        return
    with closing(sqlite3.connect(file, timeout=60)) as db:
        try:
            db.execute("BEGIN")
            progress = progress_of(db)
        except sqlite3.DatabaseError:
            progress = None
        yield Tree(db, progress) if progress and not progress.files_left else None
