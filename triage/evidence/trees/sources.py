"""A source tree: a plain folder, or a git clone, of which only commits are read and nothing is fetched."""

import hashlib
import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from triage.common.errors import BadInput

MAX_FILE_BYTES = 4_000_000
SKIPPED = frozenset({".git", ".hg", ".svn"})

_HUNK = re.compile(rb"@@ -(\d+)")
_FILE = b"diff --git "


class Folder:
    """Regular files only: a symbolic link could lead out of the tree, so none is followed."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._files = dict(self._walk())
        digest = hashlib.sha256(ascii(sorted(self._files.items())).encode())
        self.revision = digest.hexdigest()
        self.whole_history = False

    def _walk(self) -> Iterator[tuple[str, str]]:
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(self.root / folder))
            except OSError as error:
                raise BadInput(f"{self.root / folder} cannot be read: {error.strerror}.") from error
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name not in SKIPPED:
                    pending.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False) and entry.name.isprintable():
                    facts = entry.stat(follow_symlinks=False)
                    yield folder + entry.name, f"{facts.st_size}:{facts.st_mtime_ns}"

    def files(self) -> dict[str, str]:
        """Each path, with a stamp that changes when the file does."""
        return {path: stamp for path, stamp in self._files.items() if path.isprintable()}

    def commits(self) -> list[tuple[str, str, str]]:
        return []

    def read(self, files: Sequence[tuple[str, str]]) -> list[bytes | None]:
        """None for a file that is too large, or is no longer a regular file inside the tree."""
        return [self._read(self.root / path) for path, _ in files]

    def _read(self, path: Path) -> bytes | None:
        try:
            facts = path.lstat()
            usable = stat.S_ISREG(facts.st_mode) and facts.st_size <= MAX_FILE_BYTES
            return path.read_bytes() if usable and path.resolve() == path else None
        except OSError:
            return None


def is_clone(root: Path) -> bool:
    return (root / ".git").exists() or ((root / "HEAD").is_file() and (root / "objects").is_dir())


@dataclass
class Removal:
    """What one commit took out of one file. Every line that a branch ever had is in its tip or in these."""

    commit: str
    path: str
    lines: list[bytes] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    shrank_by: int = 0
    size: int = 0


class Clone:
    def __init__(self, root: Path, ref: str = "") -> None:
        self.root = root.resolve()
        name = f"{ref or 'HEAD'}^{{commit}}"
        try:
            self._tip = self._run("rev-parse", "--verify", "--end-of-options", name).decode().strip()
        except BadInput as error:
            raise BadInput(f"{self.root} has no revision {ref or 'HEAD'}. {error}") from error
        self.whole_history = self._run("rev-parse", "--is-shallow-repository").strip() == b"false"
        self.revision = self._tip + ("" if self.whole_history else " shallow")

    def _stream(self, *arguments: str, given: Iterable[str] = ()) -> Iterator[bytes]:
        """Git's output by lines. The clone's own settings can neither run a program nor fetch."""
        settings = (f"safe.directory={self.root}", "core.fsmonitor=false", "core.quotePath=false")
        command = ["git", "-C", str(self.root), *(part for item in settings for part in ("-c", item))]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        with tempfile.TemporaryFile() as feed, tempfile.TemporaryFile() as errors:
            feed.write("".join(f"{line}\n" for line in given).encode())
            feed.seek(0)
            try:
                git = subprocess.Popen(
                    [*command, *arguments], stdin=feed, stdout=subprocess.PIPE, stderr=errors, env=environment
                )
            except FileNotFoundError as error:
                raise BadInput("Reading a clone takes git, which is not installed.") from error
            with git:
                yield from git.stdout or ()
            if git.returncode:
                errors.seek(0)
                raise BadInput(f"git says: {errors.read(300).decode(errors='replace').strip()}")

    def _run(self, *arguments: str, given: Iterable[str] = ()) -> bytes:
        return b"".join(self._stream(*arguments, given=given))

    def files(self) -> dict[str, str]:
        """Each regular file's path, with its blob's id and size."""
        files = {}
        for entry in self._run("ls-tree", "-rzl", self._tip).split(b"\0")[:-1]:
            facts, _, path = entry.decode(errors="replace").partition("\t")
            mode, _, blob, size = facts.split()
            if mode.startswith("100"):
                files[path] = f"{blob}:{size}"
        return files

    def read(self, files: Sequence[tuple[str, str]]) -> list[bytes | None]:
        blobs = [stamp.split(":") for _, stamp in files]
        wanted = [blob for blob, size in blobs if size.isdigit() and int(size) <= MAX_FILE_BYTES]
        output, contents, at = self._run("cat-file", "--batch", given=wanted), {}, 0
        for blob in wanted:
            start = output.index(b"\n", at) + 1
            size = int(output[at:start].split()[2])
            contents[blob], at = output[start : start + size], start + size + 1
        return [contents.get(blob) for blob, _ in blobs]

    def commits(self) -> list[tuple[str, str, str]]:
        """The branch's own line of commits, oldest first: each one's id, day and subject."""
        log = self._run("rev-list", "--first-parent", "--reverse", "--format=%cs %s", self._tip, "--")
        lines = log.decode(errors="replace").split("\n")
        pairs = zip(lines[::2], lines[1::2], strict=False)
        return [(head.split()[1], rest[:10], rest[11:211]) for head, rest in pairs]

    def removals(self, steps: Sequence[tuple[str, str]]) -> Iterator[Removal]:
        """What each (commit, parent) step removed."""
        options = ("--stdin", "-r", "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv")
        return _removals(self._stream("diff-tree", *options, given=(" ".join(step) for step in steps)))


def _removals(diff: Iterable[bytes]) -> Iterator[Removal]:
    commit, number = "", 0
    removal = Removal("", "")
    for line in diff:
        if line.startswith(_FILE):
            if removal.path:
                yield removal
            both = line[len(_FILE) : -1].decode(errors="replace")
            removal, number = Removal(commit, both[: len(both) // 2].strip('"')[2:]), -1
        elif hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif number >= 0 and line.startswith(b"+"):
            removal.shrank_by -= 1
        elif number >= 0 and line.startswith(b"-"):
            removal.shrank_by += 1
            removal.size += len(line)
            if removal.size <= MAX_FILE_BYTES:
                removal.lines.append(line[1:-1])
                removal.numbers.append(number)
            number += 1
        elif line[:-1].isalnum():
            commit = line[:-1].decode()
    if removal.path:
        yield removal
