"""A file that someone saved: unpacked if it is gzip, and decoded however it was encoded."""

import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from triage.common.errors import BadInput

MB = 1024 * 1024
MAX_FILE_BYTES = 4096 * MB
MAX_RECORD_BYTES = 5 * MB
MAX_RATIO = 200
"""How many times its own size a compressed file may unpack to, once past `RATIO_FROM`."""
RATIO_FROM = 64 * MB
HEAD_BYTES = 64 * 1024

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are nearly always Windows-1252, or half of a surrogate pair."""
    assert isinstance(error, UnicodeDecodeError)
    ahead = bytes(error.object[error.start : error.start + 3])
    if len(ahead) == 3 and ahead[0] == 0xED and 0xA0 <= ahead[1] <= 0xBF and 0x80 <= ahead[2] <= 0xBF:
        return "\ufffd", error.start + 3
    return ahead[:1].decode("cp1252", "replace"), error.start + 1


codecs.register_error("windows-1252", _as_windows_1252)


def _encoding_of(head: bytes, stated: str | None) -> tuple[str, str]:
    """The codec, and its handler for bytes that do not fit."""
    encoding = next((name for bom, name in _BOMS if head.startswith(bom)), stated)
    if encoding is None:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        wide = max(even, odd) > max(len(head) // 8, 8 * min(even, odd)) and 0 in head[:8]
        encoding = ("utf-16-be" if even > odd else "utf-16-le") if wide else "utf-8"
    return encoding, "windows-1252" if encoding.startswith("utf-8") else "replace"


def decoded(data: bytes) -> str:
    return data.decode(*_encoding_of(data[:HEAD_BYTES], None))


class _Reader(io.RawIOBase):
    """Reads a file from its start, whoever else is reading it."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._position, self._size = file, 0, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class InputFile:
    """A seekable file, which can be read any number of times."""

    def __init__(self, file: IO[bytes], *, limit: int, encoding: str | None, damage: str = "") -> None:
        self.file = file
        self.limit = limit
        """The most that it may unpack to."""
        self.damage = damage
        """Why the content stops short, if it does. What came before is readable."""
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self.head = file.read(HEAD_BYTES)
        self.encoding, self._errors = _encoding_of(self.head, encoding)

    @property
    def progress(self) -> float:
        return min(self.file.tell() / self.size, 1.0) if self.size else 1.0

    @cached_property
    def guessed(self) -> bool:
        """Whether some of the text is being read as Windows-1252 for not being UTF-8."""
        if not self.encoding.startswith("utf-8"):
            return False
        try:
            for _ in codecs.iterdecode(iter(partial(self.binary().read, MB), b""), "utf-8", "surrogatepass"):
                pass
        except UnicodeDecodeError:
            return True
        return False

    def binary(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self.file, self.size), HEAD_BYTES)

    def text(self) -> IO[str]:
        """With every kind of line ending as `\\n`."""
        return io.TextIOWrapper(self.binary(), self.encoding, self._errors)

    def lines(self) -> Iterator[str | None]:
        """None stands for a line over `MAX_RECORD_BYTES`, which is never held whole."""
        text = self.text()
        while line := text.readline(MAX_RECORD_BYTES + 1):
            if len(line) <= MAX_RECORD_BYTES:
                yield line.lstrip("\ufeff")
                continue
            while line and not line.endswith("\n"):
                line = text.readline(MB)
            yield None


def unpacked_size_check(*, packed: int, unpacked: int, limit: int) -> None:
    if unpacked > limit:
        raise BadInput(f"it unpacks to over {limit // MB:,} MB, the limit; split it")
    if unpacked > max(RATIO_FROM, packed * MAX_RATIO):
        raise BadInput(f"it unpacks to over {MAX_RATIO} times its size, the limit; unpack it first")


def _gunzip(packed: InputFile, into: IO[bytes]) -> str:
    """Returns what is wrong with the archive, if anything."""
    try:
        with gzip.GzipFile(fileobj=packed.binary()) as stream:
            while chunk := stream.read1(MB):
                unpacked_size_check(packed=packed.size, unpacked=into.tell() + len(chunk), limit=packed.limit)
                into.write(chunk)
    except EOFError:
        return "the gzip data is cut short, so the rest of the file is missing"
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadInput(f"the gzip data is damaged ({error})") from error
    return ""


@contextmanager
def opened(
    source: Path | bytes | IO[bytes], *, encoding: str | None = None, limit: int = MAX_FILE_BYTES
) -> Iterator[InputFile]:
    """Raises BadInput with the cause alone: the caller knows what to call the file."""
    try:
        if encoding:
            b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise BadInput(f"there is no encoding called {encoding!r}") from None
    with ExitStack() as stack:
        try:
            if isinstance(source, Path):
                source = stack.enter_context(source.open("rb"))
            stream: IO[bytes] = io.BytesIO(source) if isinstance(source, bytes) else source
            if not stream.seekable():
                shutil.copyfileobj(stream, stream := stack.enter_context(tempfile.TemporaryFile()))
            file = InputFile(stream, limit=limit, encoding=encoding)
            if file.size > limit:
                raise BadInput(f"it is over {limit // MB:,} MB, the limit; split it")
            if file.head.startswith(b"\x1f\x8b"):
                plain = stack.enter_context(tempfile.TemporaryFile())
                damage = _gunzip(file, plain)
                file = InputFile(plain, limit=limit, encoding=encoding, damage=damage)
        except OSError as error:
            raise BadInput(error.strerror or str(error)) from error
        yield file
