"""What the engine keeps of a report."""

import json
import re
import zlib
from collections import Counter
from dataclasses import dataclass

from triage.dedup.types import Document


@dataclass(frozen=True)
class Features:
    id: str
    counts: dict[str, int]

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps([self.id, self.counts]).encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        return cls(*json.loads(zlib.decompress(data)))


def extract(document: Document) -> Features:
    text = f"{document.title}\n{document.title}\n{document.body[:50_000]}".lower()
    return Features(document.id, dict(Counter(re.findall(r"\w{2,40}", text))))
