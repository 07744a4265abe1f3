"""A plain folder as a source tree."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from triage.common.errors import BadInput

MAX_FILE_BYTES = 4_000_000
SKIPPED = frozenset({".git", ".hg", ".svn"})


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
