"""What one row says of a stack's member: its own statement of the cause, and what sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.dedup.differences import Usual
from triage.dedup.outline import outline
from triage.dedup.types import Document


@dataclass(frozen=True)
class Digest:
    """Every string is plain text from the report, to be escaped like the report itself."""

    sentence: str
    """The report's own sentence that best states the root cause, or empty if it has none."""
    differences: list[str]
    """What sets it apart from the rest, the most telling first. Empty for a typical member."""
    clarity: float
    """Higher is better to read as the main report."""


def digests(documents: Sequence[Document], *, others: Sequence[Document] = ()) -> dict[str, Digest]:
    """By id. `documents` are a stack's members and define what is usual; `others` are set against them."""
    members = {document.id: outline(document) for document in documents}
    strangers = {document.id: outline(document) for document in others if document.id not in members}
    usual = Usual(list(members.values()))
    return {
        report_id: Digest(one.sentence, usual.differences(one, member=report_id in members), one.clarity)
        for report_id, one in (members | strangers).items()
    }
