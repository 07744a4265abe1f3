"""One RFC 822 message. The sender's `Date` is never read: anyone can write any."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from typing import Literal

from triage.common.dates import YEARS
from triage.common.errors import BadInput
from triage.common.html import html_as_text
from triage.common.incoming import IncomingReport
from triage.common.inputs import MAX_RECORD_BYTES, MB, decoded
from triage.connectors.generic.parsing import derived_id
from triage.connectors.records import NO_TITLE, Attached, Record, Thread

PLATFORM = "email"
MAX_MAIL_BYTES = 50 * MB
MAX_PARTS = 200
MAX_DEPTH = 20
MAX_HEADER = 4000
TOO_LARGE = f"the message is over {MAX_MAIL_BYTES // MB} MB, the limit"
_TOO_DEEP = f"the message's parts are nested more than {MAX_DEPTH} deep, the limit"


class _Policy(Compat32):
    """Headers as plain text of bounded length. The modern policy's parser is slow on hostile ones."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        raw = re.sub(r"\r?\n", "", value[:MAX_HEADER]).encode("utf-8", "surrogateescape")
        return raw.decode() if raw.isascii() else decoded(raw)


class _Part(Message):
    """Stops the parser as soon as a message has too many parts, or nests them too deeply."""

    depth = 0
    root: "_Part | None" = None
    parts = 0

    def attach(self, payload: Message | str) -> None:
        assert isinstance(payload, _Part)
        payload.depth, payload.root = self.depth + 1, self if self.root is None else self.root
        payload.root.parts += 1
        if payload.depth > MAX_DEPTH:
            raise BadInput(_TOO_DEEP)
        if payload.root.parts > MAX_PARTS:
            raise BadInput(f"the message has over {MAX_PARTS} parts, the limit")
        super().attach(payload)


def _message(raw: bytes, *, headers_only: bool = False) -> Message:
    start = raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    try:
        return BytesParser(_Part, policy=_Policy()).parsebytes(start, headersonly=headers_only)
    except (ValueError, TypeError, LookupError) as error:
        raise BadInput("the message's MIME headers cannot be read") from error


def received_at(raw: bytes) -> datetime | None:
    """The top `Received` is our own server's. Failing that, an mbox's `From` line has the time."""
    message = _message(raw[: 64 * 1024], headers_only=True)
    stamps = (
        str(message.get("Received", "")).rpartition(";")[2],
        re.sub(r"([+-]\d{4}) (\d{4})$", r"\2 \1", " ".join((message.get_unixfrom() or "").split()[2:])),
    )
    for stamp in stamps:
        with suppress(ValueError, OverflowError, IndexError):
            moment = parsedate_to_datetime(stamp.strip())
            if moment.year in YEARS:
                return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def mail_record(raw: bytes, *, received: datetime | None = None) -> Record:
    """`received` is the mailbox's own time for the message, if there is one."""
    if len(raw) > MAX_MAIL_BYTES:
        raise BadInput(TOO_LARGE)
    message = _message(raw)
    if "From" not in message and "Subject" not in message:
        raise BadInput("unknown shape: a mail has a From or a Subject header")
    texts, files = list[str](), list[Attached]()
    for item in _contents(message):
        texts.append(item) if isinstance(item, str) else files.append(item)
    body = "\n\n".join(filter(None, texts))
    if len(body) > MAX_RECORD_BYTES:
        files.append(Attached("message.txt", "text/plain", body.encode(errors="replace")))
        body = body[: MAX_RECORD_BYTES // 5] + "\n\n(The whole text is attached as message.txt.)"
    sender = next(iter(_addresses(message, "From") or _addresses(message, "Reply-To", "Sender")), None)
    title = " ".join(_words(message.get("Subject", "")).split()) or NO_TITLE
    own = _ids(message, "Message-ID")
    report = IncomingReport(
        external_id=own[0] if own else derived_id(sender, title, body, message.get("Date")),
        title=title,
        body=body,
        reporter=sender,
        reporter_email=sender,
        submitted_at=received or received_at(raw),
    )
    thread = Thread(
        parents=(*_ids(message, "In-Reply-To"), *reversed(_ids(message, "References"))),
        recipients=tuple(_addresses(message, "Delivered-To", "To", "Cc")),
        automatic=_automatic(message),
    )
    return Record(report.external_id, report, files=tuple(files), thread=thread, platform=PLATFORM)


def _ids(message: Message, header: str) -> list[str]:
    value = message.get(header, "")
    return re.findall(r"<([^<>\s]+)>", value) or re.findall(r"^\s*([^<>\s]+)\s*$", value)


def _addresses(message: Message, *headers: str) -> list[str]:
    found: list[str] = []
    for value in filter(None, map(message.get, headers)):
        with suppress(RecursionError):
            parsed = [address for _, address in getaddresses([value]) if "@" in address]
            found += parsed or re.findall(r"<([^<>\s@]+@[^<>\s]+)>", value)
    return [address.lower() for address in found]


def _automatic(message: Message) -> Literal["", "answer", "notice"]:
    submitted = message.get("Auto-Submitted", "no").strip().lower()
    bounce = message.get_content_type() == "multipart/report"
    if submitted.startswith("auto-replied") or bounce or "X-Bounty-Triage" in message:
        return "answer"
    return "" if submitted == "no" else "notice"


def _text(data: bytes, charset: str | None) -> str:
    if charset and charset.lower() not in {"us-ascii", "iso-8859-1", "punycode", "idna"}:
        with suppress(LookupError, ValueError):
            return data.decode(charset)
    return decoded(data)


def _words(header: str) -> str:
    """Decode RFC 2047's encoded words, and keep any that are broken as they are."""

    def decode(run: re.Match[str]) -> str:
        with suppress(MessageError, ValueError):
            pieces = decode_header(run[0])
            return "".join(piece if isinstance(piece, str) else _text(piece, name) for piece, name in pieces)
        return run[0]

    word = r"=\?[!->@-~]+\?[bBqQ]\?[ ->@-~]*\?="
    return re.sub(rf"{word}(?:\s*{word})*", decode, header)


def _contents(part: Message) -> Iterator[str | Attached]:
    """The texts and files of a message, in order."""
    kind = part.get_content_type()
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        plain = [child for child in children if child.get_content_type() == "text/plain"]
        if kind == "message/rfc822" and children:
            yield "\n".join(
                f"{name}: {_words(children[0][name])}" for name in ("From", "Subject") if name in children[0]
            )
        elif kind == "multipart/alternative" and plain and any(_contents(plain[0])):
            others = (item for child in children if child is not plain[0] for item in _contents(child))
            yield from _contents(plain[0])
            yield from (item for item in others if isinstance(item, Attached) and item.name != "message.html")
            return
        for child in children:
            yield from _contents(child)
        return
    yield from _leaf(part, kind)


def _leaf(part: Message, kind: str) -> Iterator[str | Attached]:
    name, charset, data = "", None, b""
    with suppress(ValueError, TypeError, LookupError):
        name, charset = _words(part.get_filename("")), part.get_content_charset()
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else data
    readable = kind in {"text/plain", "text/html"} or kind.startswith(("multipart/", "message/"))
    if name or not readable or part.get_content_disposition() == "attachment":
        yield Attached(name or "attachment", kind, data)
        return
    text = _text(data, charset).replace("\r\n", "\n").replace("\r", "\n").strip()
    yield html_as_text(text) if kind == "text/html" else text
    if kind == "text/html":
        yield Attached("message.html", kind, data)
